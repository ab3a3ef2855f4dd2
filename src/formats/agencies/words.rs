//! Translates an agency's codes and words through lists of `pattern = meaning`.

use super::CATALOGUE;

/// What the first `*` stands for, if `text` fits `pattern` in any letter case.
pub fn capture<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let Some((head, tail)) = pattern.split_once('*') else {
        return pattern.eq_ignore_ascii_case(text).then_some(text);
    };
    let (start, rest) = text.split_at_checked(head.len())?;
    if !start.eq_ignore_ascii_case(head) {
        return None;
    }
    let Some((middle, _)) = tail.split_once('*') else {
        let (caught, end) = rest.split_at_checked(rest.len().checked_sub(tail.len())?)?;
        return end.eq_ignore_ascii_case(tail).then_some(caught);
    };
    let mut windows = rest.as_bytes().windows(middle.len());
    let at = windows.position(|window| window.eq_ignore_ascii_case(middle.as_bytes()))?;
    capture(tail, &rest[at..]).map(|_| &rest[..at])
}

/// The meaning under the first rule that fits, or else the text itself.
pub fn translate(list: &str, text: &str) -> String {
    if list == "eoi" {
        return eoi_code(text).unwrap_or(text).to_owned();
    }
    let meaning = CATALOGUE.words[list].iter().find_map(|rule| {
        let (pattern, meaning) = rule.split_once(" =")?;
        let caught = match pattern.strip_prefix("below ") {
            Some(bound) => {
                let (before, number) = text.rsplit_once(' ').unwrap_or(("", text));
                (number.parse::<f64>().ok()? < bound.parse().ok()?).then_some(before)
            }
            None => capture(pattern, text),
        }?;
        Some(meaning.trim().replace('*', caught))
    });
    meaning.unwrap_or_else(|| text.to_owned())
}

/// The European station code inside a sampling point such as `DE/SPO.DE_DEBE010_NO2_dataGroup1`.
fn eoi_code(point: &str) -> Option<&str> {
    let (country, rest) = point.split_once('/')?;
    rest.split(|c: char| !c.is_ascii_alphanumeric())
        .find(|word| word.len() == 7 && word.starts_with(country))
}

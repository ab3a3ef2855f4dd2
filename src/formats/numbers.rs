//! Numbers as people write them: either decimal mark, grouped digits, words for "missing".

use super::columns::narrow;
use super::table::DecimalMark;

const MISSING: &[&str] = &[
    "", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "nodata", "no data", "missing", "-",
    "--", "---", "–", "—", ".",
];

/// Ends a cell that its file types as a number, so that no decimal mark applies to it or is proved by it.
/// It is white space, which every reader of text trims.
pub(super) const TYPED: char = '\u{c}';

/// The cell for a number whose point is known to be the decimal mark.
pub(super) fn typed(number: impl ToString) -> String {
    let mut text = number.to_string();
    if text.contains('.') {
        text.push(TYPED);
    }
    text
}

#[derive(Debug, PartialEq)]
pub(super) enum Number {
    Missing,
    /// The value, and the decimal mark that its spelling proves.
    Certain(f64, Option<DecimalMark>),
    /// Such as `1,234`: this value if the mark is the decimal one, else a thousand times as much.
    Ambiguous(f64, DecimalMark),
    Text,
}

pub(super) fn parse(text: &str) -> Number {
    if let Some(value) = finite(text) {
        return marked(value, text, DecimalMark::Point);
    }
    if MISSING.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Number::Missing;
    }
    let text: String = text.chars().map(narrow).collect();
    [DecimalMark::Point, DecimalMark::Comma]
        .into_iter()
        .find_map(|mark| {
            let value = finite(&text.replace(mark.symbol(), "."))
                .filter(|_| mark == DecimalMark::Point || text.contains(','))?;
            Some(marked(value, &text, mark))
        })
        .or_else(|| grouped(&text, DecimalMark::Point))
        .or_else(|| grouped(&text, DecimalMark::Comma))
        .unwrap_or(Number::Text)
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

fn marked(value: f64, text: &str, mark: DecimalMark) -> Number {
    match text.split_once(mark.symbol()) {
        Some((whole, rest)) if is_group(rest) && leads_groups(whole) => {
            Number::Ambiguous(value, mark)
        }
        split => Number::Certain(value, split.map(|_| mark)),
    }
}

fn grouped(text: &str, mark: DecimalMark) -> Option<Number> {
    let (whole, fraction) = text.split_once(mark.symbol()).unwrap_or((text, ""));
    let mut groups = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    if !(leads_groups(groups.next()?) && groups.all(is_group)) {
        return None;
    }
    let digits: String = whole
        .chars()
        .filter(|c| c.is_ascii_digit() || *c == '-')
        .collect();
    let proven = text.contains([',', '.']).then_some(mark);
    Some(Number::Certain(
        finite(&format!("{digits}.{fraction}"))?,
        proven,
    ))
}

fn is_group(text: &str) -> bool {
    text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn leads_groups(text: &str) -> bool {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    (1..=3).contains(&digits.len())
        && !digits.starts_with('0')
        && digits.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use DecimalMark::*;

    #[test]
    fn spellings_give_their_value_and_what_they_prove() {
        for (text, expected) in [
            ("12", Number::Certain(12.0, None)),
            ("−0,4", Number::Certain(-0.4, Some(Comma))),
            ("0,125", Number::Certain(0.125, Some(Comma))),
            ("1,234.5", Number::Certain(1234.5, Some(Point))),
            ("1.234,5", Number::Certain(1234.5, Some(Comma))),
            ("1 234", Number::Certain(1234.0, None)),
            ("1,234", Number::Ambiguous(1.234, Comma)),
            ("N/A", Number::Missing),
            ("inf", Number::Text),
            ("01.02.2020", Number::Text),
            ("<5", Number::Text),
        ] {
            assert_eq!(parse(text), expected, "{text}");
        }
    }
}

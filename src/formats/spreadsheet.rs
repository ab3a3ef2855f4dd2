//! Keeps text from running as a formula when a CSV file is opened in a spreadsheet.

use std::borrow::Cow;

/// Puts an apostrophe before text that a spreadsheet would evaluate.
pub fn guard(text: &str) -> Cow<'_, str> {
    if is_formula(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Undoes [`guard`], so that an exported file uploads unchanged.
pub fn unguard(text: &str) -> &str {
    text.strip_prefix('\'')
        .filter(|rest| is_formula(rest))
        .unwrap_or(text)
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'')
        .starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse().is_ok_and(f64::is_finite)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guarded_text_is_inert_and_comes_back() {
        for text in [
            "=1+1",
            "-2+A1",
            "-Inf",
            "@A1",
            "'=1",
            "'s-Hertogenbosch",
            "plain",
            "",
        ] {
            assert!(!guard(text).starts_with(['=', '-', '@']));
            assert_eq!(unguard(&guard(text)), text);
        }
    }
}

//! Holds `docs/limits.md` to the code. A row names its settings in its last cell, and its constants in a comment.

use std::fs;

use config::{Config, File};

/// Every figure in a text, both as written and multiplied out by the word after it.
fn figures(text: &str) -> Vec<f64> {
    let words: Vec<_> = text
        .split([' ', ';', ':'])
        .map(|word| word.replace(',', ""))
        .collect();
    let mut found = Vec::new();
    for pair in words.windows(2) {
        let factors: &[f64] = match pair[1].trim_end_matches('.') {
            "MiB" => &[1.0, 1_048_576.0],
            "GiB" => &[1024.0, 1_073_741_824.0],
            "million" => &[1e6],
            "billion" => &[1e9],
            "trillion" => &[1e12],
            _ => &[1.0],
        };
        if let Ok(figure) = pair[0].parse::<f64>() {
            found.extend(factors.iter().map(|factor| factor * figure));
        }
    }
    found
}

/// The value of a constant that is a shift, or else the last number in its definition.
fn constant(file: &str, name: &str) -> Option<f64> {
    let source = fs::read_to_string(format!("src/{file}.rs")).ok()?;
    let (_, rest) = source.split_once(&format!("const {name}:"))?;
    let value = rest.split_once('=')?.1.split_once(';')?.0.replace('_', "");
    let mut numbers = value
        .rsplit([' ', '(', ')', '\n'])
        .filter_map(|word| word.parse::<f64>().ok());
    let last = numbers.next()?;
    Some(match value.contains("<<") {
        true => numbers.next()? * last.exp2(),
        false => last,
    })
}

#[test]
fn the_table_of_limits_agrees_with_the_settings_and_constants() {
    let page = fs::read_to_string("docs/limits.md").unwrap();
    let defaults = Config::builder()
        .add_source(File::with_name("config/default.toml"))
        .build()
        .unwrap();
    for name in defaults.get_table("limits").unwrap().keys() {
        assert!(
            page.contains(&format!("`limits.{name}`")),
            "limits.{name} is not listed"
        );
    }
    let mut checked = 0;
    for row in page.lines().filter(|line| line.starts_with("| ")) {
        let cells: Vec<_> = row.split('|').collect();
        let (settings, constants) = cells[3].split_once("<!--").unwrap_or((cells[3], ""));
        let settings = settings
            .split('`')
            .skip(1)
            .step_by(2)
            .map(|name| defaults.get_float(name).ok());
        let constants = constants.split(' ').filter_map(|word| word.split_once(':'));
        for value in settings.chain(constants.map(|(file, name)| constant(file, name))) {
            let is_stated = value.is_some_and(|value| figures(cells[2]).contains(&value));
            assert!(is_stated, "the code has {value:?} for {row}");
            checked += 1;
        }
    }
    assert!(checked > 50);
}

//! Calibrates the samplers at length, and prints a Markdown table.
//!
//! `cargo bench --bench calibration -- [REPLICATES [NAME...]]` runs the cases whose names start with any given.

#[path = "../tests/models/calibration/mod.rs"]
mod calibration;
#[path = "../tests/models/definitions.rs"]
mod definitions;

fn main() {
    let mut arguments = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench");
    let replicates = arguments
        .next()
        .map_or(300, |count| count.parse().expect("a number of replicates"));
    let names: Vec<String> = arguments.collect();
    println!(
        "| Model | Converged | Inside 90% intervals | Least uniform | Corrected p |\n|---|---|---|---|---|"
    );
    for (seed, case) in (100..).zip(calibration::cases::all()) {
        if !names.is_empty() && !names.iter().any(|name| case.name.starts_with(name)) {
            continue;
        }
        let outcome = calibration::run(&case, &case.spec, replicates, seed);
        let ((quantity, p), coverage) = (outcome.worst(), 100.0 * outcome.coverage());
        println!(
            "| {} | {} of {replicates} | {coverage:.1}% | {quantity} | {p:.3} |",
            case.name, outcome.converged
        );
    }
}

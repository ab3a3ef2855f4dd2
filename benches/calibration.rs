//! Calibrates every sampler at length. `cargo bench --bench calibration -- REPLICATES` prints a Markdown table.

#[path = "../tests/models/calibration/mod.rs"]
mod calibration;
#[path = "../tests/models/definitions.rs"]
mod definitions;

fn main() {
    let replicates = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(300);
    println!(
        "| Model | Converged | Inside 90% intervals | Least uniform | Corrected p |\n|---|---|---|---|---|"
    );
    for (seed, case) in (100..).zip(calibration::cases::all()) {
        let outcome = calibration::run(&case, &case.spec, replicates, seed);
        let ((quantity, p), coverage) = (outcome.worst(), 100.0 * outcome.coverage());
        println!(
            "| {} | {} of {replicates} | {coverage:.1}% | {quantity} | {p:.3} |",
            case.name, outcome.converged
        );
    }
}

//! A short calibration of every sampler. `benches/calibration.rs` runs a long one.

use crate::calibration::{cases, run};

const LEVEL: f64 = 0.001;

#[test]
fn every_sampler_gives_uniform_ranks() {
    for case in cases::all().iter().filter(|case| case.noise_spread == 0.0) {
        let replicates = if case.spec.priors.len() > 15 { 12 } else { 30 };
        let outcome = run(case, &case.spec, replicates, 1);
        let ((quantity, p), name) = (outcome.worst(), case.name);
        assert!(p > LEVEL, "{name}: {quantity} has p = {p}");
        assert!(outcome.coverage() > 0.8, "{name}: {}", outcome.coverage());
        assert_eq!(outcome.converged, replicates, "{name}");
    }
}

#[test]
fn the_wrong_model_is_caught() {
    let cases = cases::all();
    let named = |name| cases.iter().find(|case| case.name == name).unwrap();
    assert!(run(named("rw_field"), &named("gp").spec, 30, 1).worst().1 < LEVEL);
}

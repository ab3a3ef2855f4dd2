//! Fits find the covariance and the transform that made the readings.

use serde_json::json;

use crate::support::{MODELS, fit, ordinary, predict, simulated, spec};

const FAMILIES: [&str; 4] = ["exponential", "matern", "gaussian", "spherical"];

#[test]
fn every_covariance_family_recovers_its_parameters() {
    let truth =
        json!({"intercept": 10, "variance": 2, "range_km": 90, "nugget": 0.1, "smoothness": 1.2});
    for family in FAMILIES {
        let spec = spec("gp", json!({"covariance": family}));
        let report = fit(&spec, &simulated(&spec, truth.clone(), 25, 40)).report;
        assert!(report.converged, "{family}: {:?}", report.notes);
        assert!(report.parameters["range_km"].sd < 30.0, "{family}");
        for (name, found) in &report.parameters {
            assert!(
                (found.mean - truth[name].as_f64().unwrap()).abs() < 3.5 * found.sd,
                "{family}: {name} is {found:?}"
            );
        }
    }
}

#[test]
fn every_model_predicts_with_every_covariance_family() {
    let data = ordinary(6, 8);
    for (model, family) in MODELS
        .into_iter()
        .flat_map(|model| FAMILIES.map(|family| (model, family)))
    {
        let fit = fit(&spec(model, json!({"covariance": family})), &data);
        let (mean, sd) = predict(&fit, &data, data.stations[0].position, &[1])[0];
        assert!(
            (mean - data.row(1)[0] as f32).abs() < 3.0 * sd,
            "{model}, {family}: {mean} ± {sd}"
        );
    }
}

#[test]
fn auto_finds_a_known_power() {
    let truth = json!({"intercept": 4, "variance": 0.8, "range_km": 60, "rho": 0.4, "nugget": 0.1});
    for power in [0.0, 0.3, 0.5, 1.0] {
        let mut data = simulated(&spec("ar1_field", json!({})), truth.clone(), 12, 90);
        for value in &mut data.values {
            *value = if power == 0.0 {
                value.exp()
            } else {
                value.powf(1.0 / power)
            };
        }
        for model in ["ar1_field", "multiscale"] {
            let report = fit(&spec(model, json!({"transform": "auto"})), &data).report;
            let found = report.details["transform"]["power"].as_f64().unwrap();
            // Higher powers leave the readings less skewed, and so are harder to tell apart.
            assert!(
                (found - power).abs() <= 0.051 + 0.2 * power,
                "{model}: {found} for {power}"
            );
        }
    }
}

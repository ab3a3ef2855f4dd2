//! The models and priors that are calibrated.

use hazefield::models::spec::ModelSpec;
use serde_json::{Value, json};

use crate::definitions::WEEKDAYS;

pub struct Case {
    pub name: &'static str,
    pub spec: ModelSpec,
    pub steps: usize,
    /// The standard deviation of the stations' log noise ratios.
    pub noise_spread: f64,
}

fn normal(mean: f64, sd: f64) -> Value {
    json!({"distribution": "normal", "mean": mean, "sd": sd})
}

fn around(median: f64) -> Value {
    json!({"distribution": "lognormal", "meanlog": median.ln(), "sdlog": 0.6})
}

fn uniform(lower: f64, upper: f64) -> Value {
    json!({"distribution": "uniform", "lower": lower, "upper": upper})
}

/// Every case has priors on the coefficients, beside the groups given.
fn case(name: &'static str, mut spec: Value, priors: &[&Value]) -> Case {
    spec["transform"] = json!("none");
    spec["target_ess"] = json!(100);
    spec["priors"] = json!({"intercept": normal(3.0, 1.0), "beta_height": normal(0.5, 0.7), "beta_wind": normal(-0.3, 0.5)});
    for (name, prior) in priors.iter().flat_map(|group| group.as_object().unwrap()) {
        spec["priors"][name] = prior.clone();
    }
    Case {
        name,
        spec: serde_json::from_value(spec).unwrap(),
        steps: 10,
        noise_spread: 0.0,
    }
}

/// Every parameter has a prior of its own, because the default ones depend on the readings.
pub fn all() -> Vec<Case> {
    let noise = json!({"nugget": {"distribution": "inverse_gamma", "shape": 4, "scale": 0.8}});
    let field = json!({"variance": {"distribution": "gamma", "shape": 4, "rate": 4}, "range_km": around(90.0)});
    let rho = json!({"rho": uniform(-0.5, 0.95)});
    let positive_rho = json!({"rho": {"distribution": "beta", "alpha": 3, "beta": 2}});
    let starts = json!({"start_variance_1": around(2.0), "start_variance_2": around(0.5)});
    let start_means = json!({"start_mean_1": normal(4.0, 2.0), "start_mean_2": normal(1.0, 2.0)});
    let smoothness = json!({"smoothness": uniform(0.3, 3.0)});
    let segments = ["2024-01-01", "2024-01-07"];
    let knots = [[9.5, 49.5], [10.5, 49.5], [9.5, 50.5], [10.5, 50.5]];
    let mut scales = json!({
        "rho_2": uniform(-0.5, 0.5), "site_variance": around(0.15), "distance_height": around(30.0),
        "fast_variance": around(0.4), "fast_range_km": around(60.0),
        "lasting_variance": around(0.4), "lasting_range_km": around(70.0), "offset_variance": around(0.2),
        "anisotropy_east": normal(0.0, 0.3), "anisotropy_northeast": normal(0.0, 0.3),
    });
    for day in WEEKDAYS {
        scales[format!("weekday_{day}")] = normal(0.0, 0.4);
    }
    // Noise ratios are held at their mode, so the posterior is exact only where noise is negligible.
    let noiseless = json!({"model": "multiscale", "fixed": {"nugget": 1e-6}});
    vec![
        case("regression", json!({"model": "regression"}), &[&noise]),
        case("gp", json!({"model": "gp"}), &[&noise, &field]),
        case(
            "gp, Matérn",
            json!({"model": "gp", "covariance": "matern"}),
            &[&noise, &field, &smoothness],
        ),
        case(
            "ar",
            json!({"model": "ar", "segments": segments}),
            &[&noise, &field, &rho, &starts, &start_means],
        ),
        case(
            "gpp",
            json!({"model": "gpp", "segments": segments, "knots": knots}),
            &[&noise, &field, &rho, &starts],
        ),
        case(
            "ar1_field",
            json!({"model": "ar1_field"}),
            &[&noise, &field, &positive_rho],
        ),
        case("rw_field", json!({"model": "rw_field"}), &[&noise, &field]),
        Case {
            steps: 14,
            ..case("multiscale, no noise", noiseless, &[&field, &rho, &scales])
        },
        Case {
            steps: 14,
            noise_spread: 1.2,
            ..case(
                "multiscale, unequal noise",
                json!({"model": "multiscale"}),
                &[&noise, &field, &rho, &scales],
            )
        },
    ]
}

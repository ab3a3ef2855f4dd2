//! Simulated fields against the covariances that define them.

use serde_json::{Value, json};

use super::*;

fn request(fields: Value) -> SimulationRequest {
    serde_json::from_value(fields).unwrap()
}

#[test]
fn each_field_has_its_covariance_in_space_and_time() {
    const DRAWS: u64 = 6000;
    type InTime = fn(i32, i32) -> f64;
    let cases: [(&str, Option<f64>, InTime); 3] = [
        ("gp", None, |s, t| f64::from(s == t)),
        ("ar1_field", Some(0.7), |s, t| 0.7_f64.powi((s - t).abs())),
        ("rw_field", None, |s, t| f64::from(s.min(t) + 1)),
    ];
    for (model, rho, in_time) in cases {
        let request = request(json!({"model": model, "covariance": "gaussian", "steps": 3,
            "stations": [{"station": "a", "lon": 0, "lat": 0}, {"station": "b", "lon": 1, "lat": 0}],
            "parameters": {"intercept": 5, "variance": 2, "range_km": 150, "nugget": 0.5, "rho": rho}}));
        let mut products = [0.0; 36];
        for seed in 0..DRAWS {
            let values = simulate(&request, seed, &Progress::default())
                .unwrap()
                .values;
            for (pair, sum) in products.iter_mut().enumerate() {
                *sum += (values[pair / 6] - 5.0) * (values[pair % 6] - 5.0) / DRAWS as f64;
            }
        }
        let expected = |i: i32, j: i32| {
            let u = f64::from((i - j) % 2) * 111.19 / 150.0;
            2.0 * (-u * u).exp() * in_time(i / 2, j / 2) + 0.5 * f64::from(i == j)
        };
        for (pair, found) in (0..).zip(products) {
            let (i, j) = (pair / 6, pair % 6);
            let error = (2.0 * expected(i, i) * expected(j, j) / DRAWS as f64).sqrt();
            assert!(
                (found - expected(i, j)).abs() < 4.0 * error,
                "{model} {i} {j}: {found}"
            );
        }
    }
}

#[test]
fn smooth_fields_at_crowded_sites_across_the_date_line_are_drawn() {
    for (covariance, smoothness) in [("gaussian", None), ("matern", Some(7.3))] {
        let request = request(
            json!({"model": "gp", "covariance": covariance, "steps": 4, "gap_share": 0.25,
            "sites": 400, "bbox": [179, 10, -179, 11], "transform": "log",
            "parameters": {"variance": 1, "range_km": 500, "smoothness": smoothness}}),
        );
        let data = simulate(&request, 1, &Progress::default()).unwrap();
        assert!((1130..1270).contains(&data.readings().filter(|&z| z > 0.0).count()));
        let inside = |at: &Position| {
            (179.0..=180.0).contains(&at.lon.abs()) && (10.0..=11.0).contains(&at.lat)
        };
        assert!(data.positions().iter().all(inside));
    }
}

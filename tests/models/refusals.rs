//! Requests that make no sense are refused before they are queued.

use hazefield::models::dataset::{Covariate, CovariateValues, Dataset};
use serde_json::json;

use crate::support::{MODELS, assert_refused, ordinary, spec};

#[test]
fn covariates_that_add_nothing() {
    let column =
        |name, values: [f64; 5]| Covariate::new(name, CovariateValues::Static(values.into()));
    let (a, b) = (
        column("a", [1.0, 2.0, 4.0, 8.0, 3.0]),
        column("b", [0.0, 1.0, 0.0, 1.0, 1.0]),
    );
    let repeated = Covariate::new(
        "again",
        CovariateValues::Varying([1.0, 2.0, 4.0, 8.0, 3.0].repeat(8)),
    );
    let cases = [
        (vec![column("flat", [0.0; 5])], "flat is constant"),
        (vec![column("flat", [0.1; 5])], "flat is constant"),
        (
            vec![column("empty", [f64::NAN; 5])],
            "\"empty\" has no values",
        ),
        (vec![a.clone(), a.clone()], "a duplicates"),
        (vec![a.clone(), repeated], "again duplicates"),
        (
            vec![a, b, column("sum", [11.0, 14.0, 14.0, 20.0, 15.0])],
            "sum duplicates a combination of a, b",
        ),
    ];
    for (covariates, cause) in cases {
        let data = Dataset {
            covariates,
            ..ordinary(5, 8)
        };
        for model in MODELS {
            assert_refused(&spec(model, json!({})), &data, cause);
        }
    }
}

#[test]
fn options_that_suit_no_model() {
    let prior = |name: &str, prior| json!({"priors": {name: prior}});
    let normal = json!({"distribution": "normal", "mean": 1, "sd": 1});
    let cases = [
        (
            prior(
                "nugget",
                json!({"distribution": "inverse_gamma", "shape": 0, "scale": 0}),
            ),
            "priors.nugget is improper",
        ),
        (
            prior(
                "nugget",
                json!({"distribution": "uniform", "lower": 2, "upper": 1}),
            ),
            "priors.nugget is improper",
        ),
        (
            prior(
                "intercept",
                json!({"distribution": "normal", "mean": 0, "sd": -1}),
            ),
            "priors.intercept is improper",
        ),
        (
            prior(
                "nugget",
                json!({"distribution": "uniform", "lower": -2, "upper": -1}),
            ),
            "nugget must be above 0",
        ),
        (
            prior(
                "intercept",
                json!({"distribution": "gamma", "shape": 1, "rate": 1}),
            ),
            "must be normal",
        ),
        (
            prior("sill", normal.clone()),
            "priors.sill is not a parameter",
        ),
        (
            json!({"fixed": {"beta_wind": 1}}),
            "fixed.beta_wind is not a parameter",
        ),
        (
            json!({"fixed": {"smoothness": 1.5}}),
            "fixed.smoothness is not a parameter",
        ),
        (json!({"fixed": {"nugget": -1}}), "fixed.nugget is -1"),
        (
            json!({"fixed": {"nugget": 1}, "priors": {"nugget": normal}}),
            "both fixed and priors",
        ),
        (
            json!({"segments": ["2024-01-05", "2024-01-02"]}),
            "2024-01-02 is not after",
        ),
        (
            json!({"segments": ["2024-01-05", "2024-01-05"]}),
            "2024-01-05 is not after",
        ),
        (json!({"segments": ["spring"]}), "segments: "),
        (json!({"target_ess": 1}), "target_ess is 1"),
    ];
    let data = ordinary(5, 8);
    for (options, cause) in cases {
        for model in MODELS {
            assert_refused(&spec(model, options.clone()), &data, cause);
        }
    }
}

#[test]
fn options_that_do_not_suit_the_model() {
    let mut data = ordinary(5, 8);
    data.stations[1].position = data.stations[0].position;
    let beyond_one = json!({"rho": {"distribution": "uniform", "lower": 1, "upper": 2}});
    for (model, options, cause) in [
        ("gpp", json!({"knots": 5}), "number of sites, 4"),
        ("gpp", json!({"knots": 0}), "there are 0"),
        (
            "gpp",
            json!({"knots": [[10, 50], [10, 50]]}),
            "same position",
        ),
        ("gpp", json!({"knots": [[50, 100]]}), "[50, 100]"),
        ("gp", json!({"knots": 2}), "only the model gpp"),
        (
            "gp",
            json!({"fixed": {"rho": 0.5}}),
            "fixed.rho is not a parameter",
        ),
        (
            "gp",
            json!({"fixed": {"range_km": 0}}),
            "fixed.range_km is 0",
        ),
        (
            "gp",
            json!({"covariance": "matern", "fixed": {"smoothness": 50}}),
            "fixed.smoothness is 50",
        ),
        (
            "ar1_field",
            json!({"fixed": {"rho": 1}}),
            "between -1 and 1",
        ),
        (
            "ar",
            json!({"priors": beyond_one}),
            "priors.rho allows only 1 to 2",
        ),
    ] {
        assert_refused(&spec(model, options), &data, cause);
    }
}

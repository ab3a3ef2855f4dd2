//! The built-in indices against values worked by hand.

use super::concentrations::nowcasts;
use super::*;
use crate::air::calendar::Step;
use crate::settings::Settings;

fn index(name: &str) -> Index {
    Settings::default().indices.find(name).unwrap().clone()
}

fn scale<'a>(index: &'a Index, pollutant: &str, step: Step) -> &'a Scale {
    let mut scales = index.scales.iter();
    scales
        .find(|it| it.pollutant == pollutant && it.averaging.contains(&Basis::Step(step)))
        .unwrap()
}

fn values<const N: usize>(
    name: &str,
    pollutant: &str,
    step: Step,
    concentrations: [f64; N],
) -> [i64; N] {
    let index = index(name);
    concentrations.map(|it| {
        index
            .rate(scale(&index, pollutant, step), it)
            .map_or(-1, |it| it.value)
    })
}

#[test]
fn us_values_between_bands_are_truncated() {
    let plain_mean = [9.1; 24].iter().sum::<f64>() / 24.0;
    assert!(plain_mean < 9.1);
    assert_eq!(
        values(
            "us-aqi",
            "pm25",
            Step::Day,
            [9.05, 9.1, 35.45, 35.5, 40.0, plain_mean]
        ),
        [50, 51, 100, 101, 112, 51]
    );
}

#[test]
fn only_a_full_us_scale_continues_off_the_table() {
    assert_eq!(
        values("us-aqi", "pm25", Step::Day, [325.4, 600.0, -1.0]),
        [500, 1047, 0]
    );
    assert_eq!(
        values("us-aqi", "o3", Step::DailyMax8h, [78.0, 250.0]),
        [126, 300]
    );
    assert_eq!(
        values("us-aqi", "o3", Step::Hour, [124.9, 125.0, 162.0, 405.0]),
        [-1, 101, 147, 301]
    );
    assert_eq!(
        values("us-aqi", "so2", Step::Hour, [304.0, 900.0]),
        [200, 200]
    );
}

#[test]
fn china_rounds_up_and_stops_at_500() {
    let concentrations = [-1.0, 35.0, 35.1, 60.0, 75.0, 900.0];
    assert_eq!(
        values("cn-aqi-2012", "pm25", Step::Day, concentrations),
        [0, 50, 51, 82, 100, 500]
    );
    assert_eq!(
        values("cn-aqi-2026", "pm25", Step::Day, concentrations),
        [0, 50, 51, 100, 114, 500]
    );
}

#[test]
fn a_european_band_includes_its_upper_end() {
    assert_eq!(
        values(
            "eu-aqi",
            "no2",
            Step::Hour,
            [-2.0, 10.0, 10.1, 150.0, 151.0]
        ),
        [1, 1, 2, 5, 6]
    );
}

#[test]
fn the_nowcast_weighs_twelve_hours_and_needs_two_of_the_last_three() {
    let at_zero = |hours: &[(i64, f64)]| {
        let found = nowcasts(hours).into_iter().find(|&(hour, _)| hour == 0);
        found.map(|(_, value)| (value * 10.0).floor() / 10.0)
    };
    assert_eq!(at_zero(&[(-1, 18.0), (0, 20.0)]), Some(19.0));
    assert_eq!(at_zero(&[(-2, 10.0), (-1, 20.0), (0, 30.0)]), Some(24.2));
    assert_eq!(at_zero(&[(-3, 18.0), (0, 20.0)]), None);
    assert_eq!(at_zero(&[(-12, 500.0), (-2, 18.0), (-1, 20.0)]), Some(19.0));
    assert_eq!(at_zero(&[(-1, 0.0), (0, 0.0)]), Some(0.0));
}

#[test]
fn the_categories_of_predictions_end_where_those_of_readings_do() {
    for name in Settings::default().indices.0.keys() {
        let index = index(name);
        for scale in index.scales.iter().filter(|scale| scale.skip == 0) {
            for &basis in &scale.averaging {
                let Basis::Step(step) = basis else { continue };
                let factor = index.factor(scale, "µg/m³").unwrap();
                let ends = index
                    .categories_of(&scale.pollutant, "µg/m³", step)
                    .unwrap()
                    .ends;
                let category = |value: f64| index.rate(scale, value * factor).unwrap().category;
                for (at, end) in ends.iter().enumerate() {
                    assert_eq!(
                        [category(*end), category(end * 1.000_001)],
                        [at, at + 1],
                        "{name}: {scale:?}"
                    );
                }
                assert_eq!(category(1e9), ends.len());
            }
        }
    }
}

#[test]
fn a_faulty_index_in_the_settings_is_named() {
    let mut own = index("eu-aqi");
    own.scales[0].ends.reverse();
    let error = Indices([("own".into(), own)].into())
        .find("own")
        .unwrap_err();
    assert!(
        error.contains("index own needs scales whose ends rise"),
        "{error}"
    );
}

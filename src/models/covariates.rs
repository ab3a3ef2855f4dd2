//! Fills the gaps in covariates at the stations, so that no reading is dropped for lack of one.

use rayon::prelude::*;

use super::ModelError;
use super::dataset::{CovariateValues, Dataset};
use crate::stats::idw::InverseDistance;

/// The data set's covariates, in order and without gaps.
#[derive(Clone, Debug)]
pub struct Completed {
    pub values: Vec<CovariateValues>,
    /// How each value that was not measured was obtained.
    pub notes: Vec<String>,
}

pub fn complete(data: &Dataset) -> Result<Completed, ModelError> {
    let sites = data.sites();
    let mut completed = Completed {
        values: Vec::new(),
        notes: Vec::new(),
    };
    for covariate in &data.covariates {
        let name = &covariate.name;
        completed.notes.extend_from_slice(&covariate.notes);
        let mut filled = covariate.values.clone();
        let is_static = matches!(filled, CovariateValues::Static(_));
        let (CovariateValues::Static(values) | CovariateValues::Varying(values)) = &mut filled;
        let gaps = values.iter().filter(|value| value.is_nan()).count();
        if gaps == values.len() {
            return Err(ModelError::Invalid(format!(
                "covariate {name:?} has no values at the fit's stations in its period: upload some, or leave it out"
            )));
        }
        if gaps > 0 && is_static {
            let stations = data
                .stations
                .iter()
                .zip(&*values)
                .filter(|(_, value)| value.is_nan());
            let examples: Vec<_> = stations
                .take(5)
                .map(|(station, _)| station.id.as_str())
                .collect();
            completed.notes.push(format!(
                "Covariate {name:?} is missing at {gaps} of {} stations ({}{}). It was interpolated from the others by inverse distance.",
                values.len(),
                examples.join(", "),
                if gaps > examples.len() { ", …" } else { "" },
            ));
            fill_in_space(values, &sites);
        } else if gaps > 0 {
            let readings = values
                .iter()
                .zip(&data.values)
                .filter(|(value, reading)| value.is_nan() && !reading.is_nan());
            completed.notes.push(format!(
                "Covariate {name:?} lacks {gaps} of its {} values, {} of them beside a reading. They were filled from the station's \
                 usual level and the other stations at that step, or from the nearest steps where no station had a value.",
                values.len(),
                readings.count(),
            ));
            fill_panel(values, &sites);
        }
        completed.values.push(filled);
    }
    Ok(completed)
}

fn fill_in_space(values: &mut [f64], sites: &[[f64; 3]]) {
    let known = values.to_vec();
    for (value, &site) in values
        .iter_mut()
        .zip(sites)
        .filter(|(value, _)| value.is_nan())
    {
        *value = InverseDistance::new(site, sites).average(&known);
    }
}

fn fill_panel(values: &mut [f64], sites: &[[f64; 3]]) {
    let width = sites.len();
    let mut offsets = station_offsets(values, width);
    fill_in_space(&mut offsets, sites);
    let anomalies: Vec<f64> = values
        .iter()
        .zip(offsets.iter().cycle())
        .map(|(value, offset)| value - offset)
        .collect();
    // Staying within the values seen keeps rain from going negative and shares below 1.
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let most = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let fill_station = |station: usize| {
        let weights = InverseDistance::new(sites[station], sites);
        let own = values[station..].iter().step_by(width);
        let fill = |(&value, step): (&f64, &[f64])| match value.is_nan() {
            true => (offsets[station] + weights.average(step)).clamp(least, most),
            false => value,
        };
        let mut series: Vec<f64> = own.zip(anomalies.chunks(width)).map(fill).collect();
        fill_in_time(&mut series);
        series
    };
    let stations: Vec<Vec<f64>> = (0..width).into_par_iter().map(fill_station).collect();
    for (cell, value) in values.iter_mut().enumerate() {
        *value = stations[cell % width][cell / width];
    }
}

/// The station terms of value = station + step, by alternating least squares. NaN for a station without values.
///
/// A plain mean would take a station that only ran in winter for a cold one.
fn station_offsets(values: &[f64], width: usize) -> Vec<f64> {
    const SWEEPS: usize = 20;
    let mut offsets = vec![0.0; width];
    for _ in 0..SWEEPS {
        let mut totals = vec![(0.0, 0.0); width];
        for step in values.chunks(width) {
            let present = || step.iter().enumerate().filter(|(_, value)| !value.is_nan());
            let level = present()
                .map(|(station, value)| value - offsets[station])
                .sum::<f64>()
                / present().count() as f64;
            for (station, value) in present() {
                totals[station].0 += value - level;
                totals[station].1 += 1.0;
            }
        }
        offsets = totals.iter().map(|(sum, count)| sum / count).collect();
    }
    offsets
}

/// Straight lines across gaps, and the nearest value beyond either end.
fn fill_in_time(series: &mut [f64]) {
    let known: Vec<usize> = (0..series.len())
        .filter(|&step| !series[step].is_nan())
        .collect();
    let (Some(&first), Some(&last)) = (known.first(), known.last()) else {
        return;
    };
    let (start, end) = (series[first], series[last]);
    series[..first].fill(start);
    series[last..].fill(end);
    for ends in known.windows(2) {
        let (from, to) = (ends[0], ends[1]);
        let slope = (series[to] - series[from]) / (to - from) as f64;
        for step in from + 1..to {
            series[step] = series[from] + slope * (step - from) as f64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::air::calendar::{Calendar, Step, Zone};
    use crate::models::dataset::{Covariate, Station};
    use crate::stats::sphere::Position;

    const GAP: f64 = f64::NAN;

    /// Three stations in a row along the equator, for five days.
    fn fill(values: CovariateValues) -> Result<(Vec<f64>, Vec<String>), ModelError> {
        let station = |lon: f64| Station {
            id: format!("S{lon}"),
            position: Position { lon, lat: 0.0 },
        };
        let mut completed = complete(&Dataset {
            pollutant: "pm10".into(),
            unit: "µg/m³".into(),
            calendar: Calendar {
                zone: Zone::utc(),
                step: Step::Day,
            },
            first: 0,
            steps: 5,
            stations: [0.0, 1.0, 2.0].map(station).into(),
            values: vec![1.0; 15],
            covariates: vec![Covariate::new("wind", values)],
        })?;
        let (CovariateValues::Static(values) | CovariateValues::Varying(values)) =
            completed.values.remove(0);
        Ok((values, completed.notes))
    }

    #[test]
    fn recovers_a_panel_of_station_and_step_terms() {
        let truth: Vec<f64> = [0.0, 4.0, 6.0, 8.0, 20.0]
            .iter()
            .flat_map(|step| [10.0, 12.0, 17.0].map(|own| own + step))
            .collect();
        let mut values = truth.clone();
        for cell in [1, 4, 6, 7, 8, 11] {
            values[cell] = GAP;
        }
        let (filled, notes) = fill(CovariateValues::Varying(values)).unwrap();
        assert!(
            filled
                .iter()
                .zip(truth)
                .all(|(filled, truth)| (filled - truth).abs() < 1e-4),
            "{filled:?}"
        );
        assert!(notes[0].contains("\"wind\" lacks 6 of its 15"));
    }

    #[test]
    fn a_station_without_values_follows_its_neighbours() {
        let (filled, notes) = fill(CovariateValues::Static(vec![100.0, GAP, 300.0])).unwrap();
        assert!((filled[1] - 200.0).abs() < 1e-6 && notes[0].contains("(S1)"));
        let (filled, _) = fill(CovariateValues::Varying([1.0, GAP, 3.0].repeat(5))).unwrap();
        assert!((filled[7] - 2.0).abs() < 1e-6);
    }

    #[test]
    fn only_gaps_are_reported_and_an_empty_covariate_is_refused() {
        assert!(
            fill(CovariateValues::Static(vec![1.0; 3]))
                .unwrap()
                .1
                .is_empty()
        );
        assert!(
            fill(CovariateValues::Static(vec![GAP; 3]))
                .unwrap_err()
                .to_string()
                .contains("\"wind\" has no values")
        );
    }
}

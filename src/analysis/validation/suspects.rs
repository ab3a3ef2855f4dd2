//! Stations that disagree with what the others predict for them far more than is usual in the network.

use serde::Serialize;
use utoipa::ToSchema;

use super::rows::Prediction;
use crate::models::dataset::Dataset;
use crate::stats::diagnostics::select_quantile;
use crate::stats::moments::mean_and_sd;

const MIN_READINGS: usize = 10;
const MIN_STATIONS: usize = 5;
/// Iglewicz and Hoaglin's bound for a robust z-score.
const OUTLYING: f64 = 3.5;
/// In an even network, an outlying scatter can still be harmless. It must also be this many times the usual one.
const ERRATIC: f64 = 2.0;
/// Turns a median absolute deviation into a Gaussian's standard deviation.
const MAD_TO_SD: f64 = 1.4826;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Disagreement {
    ReadsHigh,
    ReadsLow,
    Erratic,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Suspect {
    pub station: String,
    pub reason: Disagreement,
    /// The mean of reading minus prediction.
    pub offset: f64,
    /// The standard deviation of reading minus prediction.
    pub scatter: f64,
    /// How many robust standard deviations it lies from the other stations.
    pub z: f64,
}

/// Takes predictions at held-out stations, in order of station. `None` if there are too few to judge.
pub fn suspects(data: &Dataset, predictions: &[Prediction]) -> Option<Vec<Suspect>> {
    let stations: Vec<_> = predictions
        .chunk_by(|a, b| a.reading.station == b.reading.station)
        .filter(|own| own.len() >= MIN_READINGS)
        .map(|own| (own, mean_and_sd(own.iter().map(|it| -it.error()))))
        .collect();
    if stations.len() < MIN_STATIONS {
        return None;
    }
    let offsets = outlyingness(stations.iter().map(|(_, (offset, _))| *offset).collect());
    let scatters = outlyingness(
        stations
            .iter()
            .map(|(_, (_, scatter))| scatter.max(1e-12).ln())
            .collect(),
    );
    let usual_scatter = median(stations.iter().map(|(_, (_, scatter))| *scatter).collect());
    let mut found = Vec::new();
    for (at, &(own, (offset, scatter))) in stations.iter().enumerate() {
        // A short or noisy series can have a large offset by chance.
        let is_clear = offset.abs() > OUTLYING * scatter / (own.len() as f64).sqrt();
        let (reason, z) = match (offsets[at], scatters[at]) {
            (z, _) if is_clear && z > OUTLYING && offset > 0.0 => (Disagreement::ReadsHigh, z),
            (z, _) if is_clear && z < -OUTLYING && offset < 0.0 => (Disagreement::ReadsLow, -z),
            (_, z) if z > OUTLYING && scatter > ERRATIC * usual_scatter => {
                (Disagreement::Erratic, z)
            }
            _ => continue,
        };
        let station = data.stations[own[0].reading.station].id.clone();
        found.push(Suspect {
            station,
            reason,
            offset,
            scatter,
            z,
        });
    }
    found.sort_by(|a, b| b.z.total_cmp(&a.z));
    Some(found)
}

fn outlyingness(values: Vec<f64>) -> Vec<f64> {
    let centre = median(values.clone());
    let spread = MAD_TO_SD * median(values.iter().map(|value| (value - centre).abs()).collect());
    values
        .iter()
        .map(|value| (value - centre) / spread.max(1e-6))
        .collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    select_quantile(&mut values, 0.5)
}

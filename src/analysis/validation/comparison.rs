//! Whether two models differ by more than chance, given that errors are dependent in space and time.
//!
//! The variance of the mean difference in loss is the sum of two cluster-robust estimates: one over
//! regions, one over stretches of time. Their overlap is not subtracted, which errs towards "chance".

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use utoipa::ToSchema;

use super::folds::regions;
use super::rows::{Prediction, Reading};
use super::scores::mean;
use crate::models::dataset::Dataset;
use crate::models::spec::ModelKind;

const SIGNIFICANCE: f64 = 0.05;
const STATIONS_PER_REGION: usize = 3;
/// Below this, regions get fewer stations.
const WANTED_REGIONS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    Crps,
    Mse,
}

/// The test's fields are null with only one station or one stretch of time.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Comparison {
    /// The one that ranks higher.
    pub model: ModelKind,
    pub against: ModelKind,
    pub score: Loss,
    /// The score of `model` minus that of `against`.
    pub difference: f64,
    pub se: Option<f64>,
    /// The 95% interval of this difference alone.
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    /// Two-sided, with Holm's adjustment for the number of pairs.
    pub p_value: Option<f64>,
    /// Whether `p_value` is below 0.05.
    pub significant: bool,
}

/// Each row's region and stretch of time.
pub struct Clusters([Vec<usize>; 2]);

impl Clusters {
    /// Takes readings in order of station.
    pub fn new(data: &Dataset, readings: &[Reading]) -> Self {
        let mut stations: Vec<usize> = readings.iter().map(|reading| reading.station).collect();
        stations.dedup();
        let count = (stations.len() / STATIONS_PER_REGION)
            .max(WANTED_REGIONS)
            .min(stations.len());
        let mut region_of = vec![0; data.stations.len()];
        for (region, members) in regions(data, stations, count).iter().enumerate() {
            members
                .iter()
                .for_each(|&station| region_of[station] = region);
        }
        let (first, steps) = super::period(readings.iter());
        let horizon = readings
            .iter()
            .map(|reading| reading.lead)
            .max()
            .unwrap_or(0);
        let length = steps.isqrt().max(2 * horizon);
        Self([
            readings
                .iter()
                .map(|reading| region_of[reading.station])
                .collect(),
            readings
                .iter()
                .map(|reading| (reading.step - first) as usize / length)
                .collect(),
        ])
    }

    /// The standard error of the values' mean, and its distribution.
    pub fn standard_error(&self, values: &[f64]) -> Option<(f64, StudentsT)> {
        let (centre, mut variance, mut fewest) = (mean(values.iter().copied()), 0.0, f64::INFINITY);
        for labels in &self.0 {
            let mut sums = vec![None; labels.iter().max()? + 1];
            for (&label, value) in labels.iter().zip(values) {
                *sums[label].get_or_insert(0.0) += (value - centre) / values.len() as f64;
            }
            let count = sums.iter().flatten().count() as f64;
            variance +=
                sums.iter().flatten().map(|sum| sum * sum).sum::<f64>() * count / (count - 1.0);
            fewest = fewest.min(count);
        }
        Some((
            variance.sqrt(),
            StudentsT::new(0.0, 1.0, fewest - 1.0).ok()?,
        ))
    }
}

/// Every pair of the ranked models, whose predictions are of the same readings in the same order.
pub fn compare(data: &Dataset, ranked: &[(ModelKind, Vec<Prediction>)]) -> Vec<Comparison> {
    let readings: Vec<Reading> = ranked[0].1.iter().map(|it| it.reading).collect();
    let (clusters, mut all) = (Clusters::new(data, &readings), Vec::new());
    for score in [Loss::Crps, Loss::Mse] {
        let loss = |it: &Prediction| match score {
            Loss::Crps => it.crps.into(),
            Loss::Mse => it.error().powi(2),
        };
        let mut pairs = Vec::new();
        for (rank, (model, ours)) in ranked.iter().enumerate() {
            for (against, theirs) in &ranked[rank + 1..] {
                let gaps: Vec<f64> = ours
                    .iter()
                    .zip(theirs)
                    .map(|(a, b)| loss(a) - loss(b))
                    .collect();
                let (difference, test) =
                    (mean(gaps.iter().copied()), clusters.standard_error(&gaps));
                let bound = |p| test.map(|(se, student)| difference + se * student.inverse_cdf(p));
                pairs.push(Comparison {
                    model: *model,
                    against: *against,
                    score,
                    difference,
                    se: test.map(|(se, _)| se),
                    lower: bound(0.025),
                    upper: bound(0.975),
                    p_value: test
                        .map(|(se, student)| 2.0 * student.sf(difference.abs() / se.max(1e-100))),
                    significant: false,
                });
            }
        }
        adjust(
            pairs
                .iter_mut()
                .filter_map(|pair| pair.p_value.as_mut())
                .collect(),
        );
        all.extend(pairs.into_iter().map(|pair| Comparison {
            significant: pair.p_value.is_some_and(|p| p < SIGNIFICANCE),
            ..pair
        }));
    }
    all
}

/// Holm's step-down adjustment.
pub fn adjust(mut p_values: Vec<&mut f64>) {
    p_values.sort_by(|a, b| a.total_cmp(b));
    let (count, mut highest) = (p_values.len(), 0.0_f64);
    for (rank, p) in p_values.into_iter().enumerate() {
        highest = highest.max(*p * (count - rank) as f64).min(1.0);
        *p = highest;
    }
}

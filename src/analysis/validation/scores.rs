//! The scores of a set of held-out predictions. One that is undefined is null.

use serde::Serialize;
use utoipa::ToSchema;

use super::rows::{DIVISIONS, Prediction, Row};

const BINS: usize = 10;
/// An exceedance counts as forecast from this probability on.
const ALARM: f32 = 0.5;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Scores {
    pub n: usize,
    pub mse: f64,
    pub rmse: f64,
    pub mae: f64,
    /// In percent, over the readings that are not zero.
    pub mape: Option<f64>,
    /// The mean of prediction minus reading.
    pub bias: f64,
    pub rbias: Option<f64>,
    pub rmsep: Option<f64>,
    pub crps: f64,
    pub coverage_50: f64,
    pub coverage_90: f64,
    pub coverage_95: f64,
    pub width_50: f64,
    pub width_90: f64,
    pub width_95: f64,
    /// The root mean square of `share_above` minus `p` in `accuracy_plot`.
    pub accuracy_rmse: f64,
    pub brier: f64,
    /// Against always giving the observed share of exceedances.
    pub brier_skill: Option<f64>,
    pub hits: usize,
    pub misses: usize,
    pub false_alarms: usize,
    pub correct_negatives: usize,
    pub hit_rate: Option<f64>,
    /// The share of alarms that were false.
    pub false_alarm_ratio: Option<f64>,
    /// Counts in ten equal bins.
    pub pit_histogram: Vec<usize>,
    pub accuracy_plot: Vec<AccuracyPoint>,
    /// Those of ten equal bins of `p_exceed` that are not empty.
    pub reliability: Vec<ReliabilityBin>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AccuracyPoint {
    pub p: f64,
    /// The share of readings above the predictive 1 − p quantile.
    pub share_above: f64,
    /// The share inside the central interval of probability p.
    pub coverage: f64,
    /// That interval's mean width.
    pub width: f64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ReliabilityBin {
    pub n: usize,
    /// The mean of `p_exceed`.
    pub predicted: f64,
    /// The share of readings above the threshold.
    pub observed: f64,
}

pub fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn defined(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

fn bin(probability: f32) -> usize {
    ((probability * BINS as f32) as usize).min(BINS - 1)
}

impl Scores {
    /// Takes at least one row.
    pub fn new(rows: &[&Row], threshold: f64) -> Self {
        let all = || rows.iter().map(|row| &row.prediction);
        let average = |of: &dyn Fn(&Prediction) -> f64| mean(all().map(of));
        let exceeds = |it: &Prediction| it.reading.observed > threshold;
        let count = |alarm, event| {
            all()
                .filter(|it| (it.p_exceed >= ALARM, exceeds(it)) == (alarm, event))
                .count()
        };

        let (mse, bias) = (
            average(&|it| it.error().powi(2)),
            average(&Prediction::error),
        );
        let mean_prediction = average(&|it| it.mean.into());
        let relative = all()
            .filter(|it| it.reading.observed != 0.0)
            .map(|it| (it.error() / it.reading.observed).abs());
        let accuracy_plot: Vec<_> = (1..DIVISIONS / 2)
            .map(|twentieths| AccuracyPoint::new(rows, twentieths))
            .collect();
        let [half, most] = [10, 18].map(|twentieths| &accuracy_plot[twentieths - 1]);
        let nearly_all = &accuracy_plot[18];
        let brier = average(&|it| (f64::from(it.p_exceed) - f64::from(exceeds(it))).powi(2));
        let (hits, misses, false_alarms) =
            (count(true, true), count(false, true), count(true, false));
        let base_rate = (hits + misses) as f64 / rows.len() as f64;
        let reliability = (0..BINS).map(|at| {
            let inside = || all().filter(move |it| bin(it.p_exceed) == at);
            ReliabilityBin {
                n: inside().count(),
                predicted: mean(inside().map(|it| it.p_exceed.into())),
                observed: mean(inside().map(|it| exceeds(it).into())),
            }
        });
        Self {
            n: rows.len(),
            mse,
            rmse: mse.sqrt(),
            mae: average(&|it| it.error().abs()),
            mape: defined(100.0 * mean(relative)),
            bias,
            rbias: defined(bias / average(&|it| it.reading.observed)),
            rmsep: defined(mse / average(&|it| (mean_prediction - it.reading.observed).powi(2))),
            crps: average(&|it| it.crps.into()),
            coverage_50: half.coverage,
            coverage_90: most.coverage,
            coverage_95: nearly_all.coverage,
            width_50: half.width,
            width_90: most.width,
            width_95: nearly_all.width,
            accuracy_rmse: mean(
                accuracy_plot
                    .iter()
                    .map(|point| (point.share_above - point.p).powi(2)),
            )
            .sqrt(),
            brier,
            brier_skill: defined(1.0 - brier / (base_rate * (1.0 - base_rate))),
            hits,
            misses,
            false_alarms,
            correct_negatives: count(false, false),
            hit_rate: defined(hits as f64 / (hits + misses) as f64),
            false_alarm_ratio: defined(false_alarms as f64 / (hits + false_alarms) as f64),
            pit_histogram: (0..BINS)
                .map(|at| all().filter(|it| bin(it.pit) == at).count())
                .collect(),
            reliability: reliability.filter(|bin| bin.n > 0).collect(),
            accuracy_plot,
        }
    }
}

impl AccuracyPoint {
    fn new(rows: &[&Row], twentieths: usize) -> Self {
        let average = |of: &dyn Fn(&Row, f64) -> f64| {
            mean(
                rows.iter()
                    .map(|row| of(row, row.prediction.reading.observed)),
            )
        };
        let (low, high) = (DIVISIONS / 2 - twentieths, DIVISIONS / 2 + twentieths);
        Self {
            p: twentieths as f64 / 20.0,
            share_above: average(&|row, seen| {
                (seen > row.quantile(DIVISIONS - 2 * twentieths)).into()
            }),
            coverage: average(&|row, seen| {
                (row.quantile(low)..=row.quantile(high))
                    .contains(&seen)
                    .into()
            }),
            width: average(&|row, _| row.quantile(high) - row.quantile(low)),
        }
    }
}

//! Turns a model's predictive distributions into the columns that users see, a chunk of cells at a time.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::covariates::{Given, TargetCovariates};
use super::{ANY_NUMBER, Fitted, check_range};
use crate::air::indices::Categories;
use crate::models::ModelError;
use crate::models::predictor::{Cell, Marginals, Place, Target, Targets};

/// What to do where a covariate is unknown at a target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CovariatePolicy {
    /// Refuse the request.
    #[default]
    Require,
    /// Interpolate it from the stations by inverse distance, and say so.
    Interpolate,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The probability between `lower` and `upper`.
    pub level: f64,
    /// Asks for `p_exceed`.
    pub threshold: Option<f64>,
    /// Asks for the probability of each.
    pub categories: Option<Categories>,
    pub target: Target,
    pub covariates: CovariatePolicy,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: 0.95,
            threshold: None,
            categories: None,
            target: Target::default(),
            covariates: CovariatePolicy::default(),
        }
    }
}

impl Options {
    /// Fills in the defaults.
    pub fn given(
        level: Option<f64>,
        threshold: Option<f64>,
        target: Option<Target>,
        covariates: Option<CovariatePolicy>,
    ) -> Self {
        Self {
            level: level.unwrap_or(Self::default().level),
            threshold,
            categories: None,
            target: target.unwrap_or_default(),
            covariates: covariates.unwrap_or_default(),
        }
    }

    /// The probability below `lower`.
    fn tail(&self) -> f64 {
        (1.0 - self.level) / 2.0
    }

    pub fn check(&self) -> Result<(), ModelError> {
        check_range("level", self.level, 0.01..=0.9999)?;
        self.threshold.map_or(Ok(()), |threshold| {
            check_range("threshold", threshold, ANY_NUMBER)
        })
    }
}

/// Columns in the pollutant's unit, with a finite value for each row or cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    pub mean: Vec<f32>,
    pub sd: Vec<f32>,
    pub median: Vec<f32>,
    pub lower: Vec<f32>,
    pub upper: Vec<f32>,
    /// Present when a threshold was given.
    pub p_exceed: Option<Vec<f32>>,
    /// The probability of each category of an index, by its column's name.
    pub categories: Vec<(String, Vec<f32>)>,
    /// What the reply must say, such as which covariates were interpolated.
    pub notes: Vec<String>,
}

impl Statistics {
    /// The columns by name, `mean` first.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &[f32])> {
        let always = [&self.mean, &self.sd, &self.median, &self.lower, &self.upper];
        let columns = always.into_iter().chain(&self.p_exceed).map(Vec::as_slice);
        ["mean", "sd", "median", "lower", "upper", "p_exceed"]
            .into_iter()
            .zip(columns)
            .chain(
                self.categories
                    .iter()
                    .map(|(name, column)| (name.as_str(), &column[..])),
            )
    }

    pub(super) fn filled(rows: usize, value: f32, options: &Options) -> Self {
        let [mean, sd, median, lower, upper] = std::array::from_fn(|_| vec![value; rows]);
        let p_exceed = options.threshold.map(|_| vec![value; rows]);
        let index = options.categories.iter();
        let names = index.clone().flat_map(|index| index.columns.clone());
        Self {
            mean,
            sd,
            median,
            lower,
            upper,
            p_exceed,
            categories: names.map(|name| (name, vec![value; rows])).collect(),
            notes: index.flat_map(|index| index.notes.clone()).collect(),
        }
    }

    /// Predicts one chunk of cells.
    pub(super) fn compute(
        fitted: &Fitted,
        places: &[Place],
        cells: &[Cell],
        given: Given,
        options: &Options,
    ) -> Result<Self, ModelError> {
        let (marginals, notes) = marginals(fitted, places, cells, given, options)?;
        let statistics = Self {
            notes,
            ..Self::of(&marginals, options)
        };
        for (name, column) in statistics.columns() {
            check_column(name, column, cells)?;
        }
        Ok(statistics)
    }

    /// Stores a chunk's results at the given rows.
    pub(super) fn scatter(&mut self, chunk: Self, rows: impl Iterator<Item = usize> + Clone) {
        let always = [
            &mut self.mean,
            &mut self.sd,
            &mut self.median,
            &mut self.lower,
            &mut self.upper,
        ];
        for (column, (_, values)) in always
            .into_iter()
            .chain(&mut self.p_exceed)
            .chain(self.categories.iter_mut().map(|(_, column)| column))
            .zip(chunk.columns())
        {
            rows.clone()
                .zip(values)
                .for_each(|(row, &value)| column[row] = value);
        }
        self.notes.extend(chunk.notes);
        self.notes.sort();
        self.notes.dedup();
    }

    fn of(marginals: &Marginals, options: &Options) -> Self {
        let tail = options.tail();
        let [mut median, mut lower, mut upper] = Default::default();
        let quantiles: [(&mut Vec<f32>, f64); 3] = [
            (&mut median, 0.5),
            (&mut lower, tail),
            (&mut upper, 1.0 - tail),
        ];
        let (((mean, sd), p_exceed), ()) = rayon::join(
            || {
                (
                    marginals.mean_and_sd(),
                    options
                        .threshold
                        .map(|threshold| marginals.p_exceed(threshold)),
                )
            },
            || {
                quantiles
                    .into_par_iter()
                    .for_each(|(column, p)| *column = marginals.quantile(p))
            },
        );
        let categories = options
            .categories
            .iter()
            .flat_map(|index| category_probabilities(marginals, mean.len(), index))
            .collect();
        Self {
            mean,
            sd,
            median,
            lower,
            upper,
            p_exceed,
            categories,
            notes: Vec::new(),
        }
    }
}

/// One of the columns, for a picture that needs no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Mean,
    Sd,
    Median,
    Lower,
    Upper,
    PExceed,
}

impl Statistic {
    pub fn check(self, options: &Options) -> Result<(), ModelError> {
        match (self, options.threshold) {
            (Self::PExceed, None) => Err(ModelError::Invalid(
                "layer p_exceed needs a threshold".into(),
            )),
            _ => Ok(()),
        }
    }

    /// The column for one chunk of cells, and the notes on it.
    pub(super) fn compute(
        self,
        fitted: &Fitted,
        places: &[Place],
        cells: &[Cell],
        options: &Options,
    ) -> Result<(Vec<f32>, Vec<String>), ModelError> {
        self.check(options)?;
        let (marginals, notes) = marginals(fitted, places, cells, &|_, _| None, options)?;
        let column = match self {
            Self::Mean => marginals.mean_and_sd().0,
            Self::Sd => marginals.mean_and_sd().1,
            Self::Median => marginals.quantile(0.5),
            Self::Lower => marginals.quantile(options.tail()),
            Self::Upper => marginals.quantile(1.0 - options.tail()),
            Self::PExceed => marginals.p_exceed(options.threshold.unwrap_or_default()),
        };
        check_column("value", &column, cells)?;
        Ok((column, notes))
    }
}

fn marginals(
    fitted: &Fitted,
    places: &[Place],
    cells: &[Cell],
    given: Given,
    options: &Options,
) -> Result<(Marginals, Vec<String>), ModelError> {
    let covariates = TargetCovariates::new(fitted, places, given, options.covariates);
    let targets = Targets {
        places,
        cells,
        covariates: &covariates,
    };
    let marginals = fitted.predictor.marginals(&targets, options.target)?;
    let mut notes = covariates.notes();
    notes.extend(fitted.climatology_note(cells));
    Ok((marginals, notes))
}

fn check_column(name: &str, column: &[f32], cells: &[Cell]) -> Result<(), ModelError> {
    match column.len() == cells.len() && column.iter().all(|value| value.is_finite()) {
        true => Ok(()),
        false => Err(ModelError::Numerical(format!(
            "a prediction has no finite {name}"
        ))),
    }
}

/// Differences of the distribution function, which sum to 1 and are never negative.
fn category_probabilities(
    marginals: &Marginals,
    rows: usize,
    index: &Categories,
) -> Vec<(String, Vec<f32>)> {
    let mut at_ends: Vec<_> = index
        .ends
        .par_iter()
        .map(|&end| marginals.cdf(&vec![end; rows]))
        .collect();
    at_ends.resize(index.columns.len(), vec![1.0; rows]);
    let mut below = vec![0.0; rows];
    for column in &mut at_ends {
        for (value, below) in column.iter_mut().zip(&mut below) {
            let through = value.clamp(*below, 1.0);
            *value = through - *below;
            // A NaN stays in its column, where it is caught, and never becomes a bound.
            *below = through.max(*below);
        }
    }
    index.columns.iter().cloned().zip(at_ends).collect()
}

//! Predictions at a user's own list of places and times.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::{ANY_NUMBER, Fitted, Options, Statistics, check_range};
use crate::models::ModelError;
use crate::models::dataset::CovariateValues;
use crate::models::predictor::{Cell, MAX_CELLS_PER_CALL, Place};
use crate::stats::sphere::Position;

pub const MAX_ROWS: usize = 1_000_000;

/// One target. It needs a station, a position or both, as [`Fitted::place`] describes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub station: Option<String>,
    pub position: Option<Position>,
    /// The calendar's number for the step.
    pub step: i64,
    /// In the order of the data set's covariates. Empty if the row gives none.
    pub covariates: Vec<Option<f64>>,
}

impl Row {
    fn covariate(&self, index: usize) -> Option<f64> {
        self.covariates.get(index).copied().flatten()
    }
}

/// The statistics of each row, in the order given. Errors count rows from 1.
pub fn predict(fitted: &Fitted, rows: &[Row], options: &Options) -> Result<Statistics, ModelError> {
    options.check()?;
    if rows.len() > MAX_ROWS {
        return Err(ModelError::Invalid(format!(
            "the request has {} rows, but may have at most {MAX_ROWS}",
            rows.len()
        )));
    }
    let sites = Sites::new(fitted, rows)?;
    let mut order: Vec<usize> = (0..rows.len()).collect();
    // Models work step by step, so a chunk should span few of them.
    order.sort_by_cached_key(|&row| (rows[row].step, sites.of_row[row]));
    let mut statistics = Statistics::zeros(rows.len(), options);
    for chunk in order.chunks(MAX_CELLS_PER_CALL) {
        let mut used = IndexSet::new();
        let cell = |&row: &usize| Cell {
            place: used.insert_full(sites.of_row[row]).0 as u32,
            step: rows[row].step,
        };
        let cells: Vec<_> = chunk.iter().map(cell).collect();
        let places: Vec<_> = used
            .iter()
            .map(|site| sites.distinct[site.index].0)
            .collect();
        let given = |covariate, cell: Cell| {
            let row = sites.row_with(
                &fitted.covariates[covariate],
                used[cell.place as usize],
                cell.step,
            )?;
            rows[row].covariate(covariate)
        };
        statistics.scatter(
            Statistics::compute(fitted, &places, &cells, &given, options)?,
            chunk.iter().copied(),
        );
    }
    Ok(statistics)
}

/// Rows share a site when their place and static covariates agree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Site {
    index: usize,
    /// Keeps apart rows that give one site and step different covariates, such as a calm and a windy day.
    scenario: usize,
}

struct Sites {
    of_row: Vec<Site>,
    /// Each site's place and first row.
    distinct: Vec<(Place, usize)>,
    /// The row that gives a site's varying covariates at a step.
    by_step: HashMap<(Site, i64), usize>,
}

impl Sites {
    fn new(fitted: &Fitted, rows: &[Row]) -> Result<Self, ModelError> {
        let (constant, varying): (Vec<usize>, Vec<usize>) = (0..fitted.covariates.len())
            .partition(|&index| matches!(fitted.covariates[index], CovariateValues::Static(_)));
        let mut sites = Self {
            of_row: Vec::with_capacity(rows.len()),
            distinct: Vec::new(),
            by_step: HashMap::new(),
        };
        let (mut indices, mut scenarios) = (HashMap::new(), HashMap::new());
        for (number, row) in rows.iter().enumerate() {
            let place = check(fitted, row)
                .map_err(|error| ModelError::Invalid(format!("row {}: {error}", number + 1)))?;
            let statics: Box<[u64]> = constant
                .iter()
                .map(|&index| row.covariate(index).unwrap_or(f64::NAN).to_bits())
                .collect();
            let key = (
                place.position.lon.to_bits(),
                place.position.lat.to_bits(),
                place.station,
                statics,
            );
            let index = *indices.entry(key).or_insert_with(|| {
                sites.distinct.push((place, number));
                sites.distinct.len() - 1
            });
            let mut site = Site { index, scenario: 0 };
            if !varying.is_empty() {
                let first = &rows[*sites.by_step.entry((site, row.step)).or_insert(number)];
                if varying
                    .iter()
                    .any(|&index| first.covariate(index) != row.covariate(index))
                {
                    site.scenario = *scenarios
                        .entry((index, row.step))
                        .and_modify(|count| *count += 1)
                        .or_insert(1);
                    sites.by_step.insert((site, row.step), number);
                }
            }
            sites.of_row.push(site);
        }
        Ok(sites)
    }

    /// The row that may give a covariate at a site and step. Scenarios share the history that they do not replace.
    fn row_with(&self, covariate: &CovariateValues, site: Site, step: i64) -> Option<usize> {
        let at = |site| self.by_step.get(&(site, step)).copied();
        match covariate {
            CovariateValues::Static(_) => Some(self.distinct[site.index].1),
            CovariateValues::Varying(_) => at(site).or_else(|| {
                at(Site {
                    scenario: 0,
                    ..site
                })
            }),
        }
    }
}

fn check(fitted: &Fitted, row: &Row) -> Result<Place, ModelError> {
    fitted.check_step(row.step)?;
    for (covariate, value) in fitted.data().covariates.iter().zip(&row.covariates) {
        value.map_or(Ok(()), |value| {
            check_range(&covariate.name, value, ANY_NUMBER)
        })?;
    }
    fitted.place(row.station.as_deref(), row.position)
}

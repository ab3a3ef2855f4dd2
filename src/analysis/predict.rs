//! Predictions at a user's own list of places and times.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::covariates::TargetCovariates;
use super::{ANY_NUMBER, Fitted, Options, Statistics, check_range};
use crate::models::ModelError;
use crate::models::dataset::CovariateValues;
use crate::models::predictor::{Cell, MAX_CELLS_PER_CALL, Place};
use crate::models::progress::Progress;
use crate::models::scene::{Scene, gather};
use crate::stats::sphere::Position;

pub const MAX_ROWS: usize = 1_000_000;
pub const MAX_DRAWS: usize = 10_000;
pub const MAX_DRAWN_VALUES: usize = 20_000_000;
pub const MAX_DRAWN_PLACES: usize = 100_000;
/// Every place is followed through every step that any row asks for.
pub const MAX_DRAWN_NODES: f64 = 5e9;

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
    let mut statistics = Statistics::filled(rows.len(), 0.0, options);
    for chunk in order.chunks(MAX_CELLS_PER_CALL) {
        let mut used = IndexSet::new();
        let cell = |&row: &usize| Cell {
            place: used.insert_full(sites.of_row[row]).0 as u32,
            step: rows[row].step,
        };
        let cells: Vec<_> = chunk.iter().map(cell).collect();
        let (places, given) = (sites.places(&used), sites.given(fitted, rows, &used));
        statistics.scatter(
            Statistics::compute(fitted, &places, &cells, &given, options)?,
            chunk.iter().copied(),
        );
    }
    Ok(statistics)
}

/// Joint realisations, `count` for each row in turn. Realisation k is coherent across all rows.
pub fn draws(
    fitted: &Fitted,
    rows: &[Row],
    options: &Options,
    count: usize,
    seed: u64,
) -> Result<Vec<f32>, ModelError> {
    check_range("draws", count as f64, 1.0..=MAX_DRAWS as f64)?;
    check_range(
        "rows times draws",
        (rows.len() * count) as f64,
        0.0..=MAX_DRAWN_VALUES as f64,
    )?;
    let sites = Sites::new(fitted, rows)?;
    let mut used: IndexSet<Site> = sites.of_row.iter().copied().collect();
    // So that the numbers do not depend on the rows' order.
    let key = |site: &Site| {
        let Place { position, station } = sites.distinct[site.index].0;
        (position.lon.to_bits(), position.lat.to_bits(), station)
    };
    used.sort_by_key(key);
    let cell = |row: usize| {
        (
            rows[row].step,
            used.get_index_of(&sites.of_row[row])
                .map_or(0, |place| place as u32),
        )
    };
    let mut cells: Vec<(i64, u32)> = (0..rows.len()).map(cell).collect();
    cells.sort_unstable();
    cells.dedup();
    let by_step: Vec<&[(i64, u32)]> = cells.chunk_by(|a, b| a.0 == b.0).collect();
    check_range(
        "with draws, the number of distinct places",
        used.len() as f64,
        0.0..=MAX_DRAWN_PLACES as f64,
    )?;
    let nodes = used.len() as f64 * by_step.len() as f64 * count as f64;
    check_range(
        "distinct places times distinct steps times draws",
        nodes,
        0.0..=MAX_DRAWN_NODES,
    )?;

    let (places, given) = (sites.places(&used), sites.given(fitted, rows, &used));
    let scene = Scene {
        places: &places,
        steps: &by_step.iter().map(|cells| cells[0].0).collect::<Vec<_>>(),
        wanted: Some(&|index| by_step[index].iter().map(|cell| cell.1).collect()),
        covariates: &TargetCovariates::new(fitted, &places, &given, options.covariates),
        target: options.target,
        continuous: false,
        realisations: count,
        seed,
        progress: &Progress::default(),
    };
    let values = gather(&*fitted.predictor, &scene)?;
    let of_row =
        |row| &values[cells.partition_point(|&other| other < cell(row)) * count..][..count];
    Ok((0..rows.len()).flat_map(of_row).copied().collect())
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

    fn places(&self, used: &IndexSet<Site>) -> Vec<Place> {
        used.iter()
            .map(|site| self.distinct[site.index].0)
            .collect()
    }

    /// What the rows say of a covariate at a cell, whose place counts among the sites used.
    fn given<'a>(
        &'a self,
        fitted: &'a Fitted,
        rows: &'a [Row],
        used: &'a IndexSet<Site>,
    ) -> impl Fn(usize, Cell) -> Option<f64> + Sync + 'a {
        |covariate, cell| {
            rows[self.row_with(
                &fitted.covariates[covariate],
                used[cell.place as usize],
                cell.step,
            )?]
            .covariate(covariate)
        }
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

//! Mean concentrations at addresses over date ranges, and over each person's residential history.

mod means;

use std::ops::RangeInclusive;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::predict::{MAX_DRAWN_PLACES, MAX_DRAWN_VALUES, MAX_DRAWS};
use super::{ANY_NUMBER, Fitted, Options, check_range};
use crate::models::ModelError;
use crate::models::dataset::CovariateValues;
use crate::models::progress::Progress;
use crate::stats::diagnostics::quantile;
use crate::stats::linalg::add_scaled;
use crate::stats::moments::mean_and_sd;
use crate::stats::sphere::Position;

pub const DEFAULT_REALISATIONS: usize = 256;
const MIN_REALISATIONS: usize = 32;
const MAX_STAYS_PER_ID: usize = 2_000;
/// Rows times realisations that one joint simulation holds.
const MAX_JOINT_VALUES: usize = 32_000_000;
/// Every row of a chunk is followed through every step that the chunk covers.
const MAX_NODES: f64 = 1e11;
/// Without draws, whole histories are simulated in chunks of about this many rows, or rows times realisations.
const CHUNK_STAYS: usize = 8_192;
const CHUNK_VALUES: usize = 8_000_000;
const CHUNKS_AT_ONCE: usize = 4;

/// One person at one address. It is personal data, and so has no `Debug`.
pub struct Stay {
    pub id: String,
    pub position: Position,
    pub steps: RangeInclusive<i64>,
    /// In the order of the data set's covariates.
    pub covariates: Vec<Option<f64>>,
}

impl Stay {
    pub fn length(&self) -> i64 {
        self.steps.end() - self.steps.start() + 1
    }
}

pub struct Request {
    pub options: Options,
    /// Raised to `draws` if that is more.
    pub realisations: usize,
    pub draws: Option<usize>,
    pub seed: u64,
}

/// The distribution of one mean concentration.
#[derive(Clone, Default)]
pub struct Exposure {
    pub mean: f32,
    pub sd: f32,
    pub median: f32,
    pub lower: f32,
    pub upper: f32,
    /// The Monte Carlo standard error of `mean`.
    pub se: f32,
    pub draws: Vec<f32>,
}

/// The stays that share an id, each weighted by its length.
pub struct History {
    pub stays: Vec<usize>,
    pub exposure: Exposure,
}

pub struct Exposures {
    /// In the order given.
    pub stays: Vec<Exposure>,
    /// In the order of each id's first row.
    pub histories: Vec<History>,
    pub realisations: usize,
    pub notes: Vec<String>,
}

/// Errors count rows from 1.
pub fn exposures(
    fitted: &Fitted,
    stays: &[Stay],
    request: &Request,
    progress: &Progress,
) -> Result<Exposures, ModelError> {
    let request = &request.checked(stays.len())?;
    let histories = histories(fitted, stays)?;
    let chunks = chunks(stays, &histories, request);
    let members = |chunk: &[usize]| -> Vec<&Stay> {
        let rows = chunk.iter().flat_map(|&history| &histories[history]);
        rows.map(|&row| &stays[row]).collect()
    };
    let cells = chunks.iter().map(|chunk| {
        let members = members(chunk);
        members.len() as f64 * means::covered(&members).len() as f64
    });
    let nodes = cells.sum::<f64>() * request.realisations as f64;
    check_range(
        "rows times steps times realisations",
        nodes,
        0.0..=MAX_NODES,
    )?;

    let summarise = |chunk: &Vec<usize>| {
        let (means, notes) = means::simulate(fitted, &members(chunk), request, progress)?;
        let mut means = means.chunks(request.realisations);
        let mut of_stays = Vec::new();
        let mut of_histories = Vec::new();
        for &history in chunk {
            let rows = &histories[history];
            let length: i64 = rows.iter().map(|&row| stays[row].length()).sum();
            let mut weighted = vec![0.0; request.realisations];
            for (&row, means) in rows.iter().zip(&mut means) {
                let means: Vec<f64> = means.iter().map(|&mean| mean.into()).collect();
                let weight = stays[row].length() as f64 / length as f64;
                add_scaled(&mut weighted, weight, &means);
                of_stays.push((row, Exposure::of(means, request)?));
            }
            of_histories.push((history, Exposure::of(weighted, request)?));
        }
        Ok::<_, ModelError>((of_stays, of_histories, notes))
    };
    let mut of_stays = vec![Exposure::default(); stays.len()];
    let mut of_histories = vec![Exposure::default(); histories.len()];
    let mut notes = Vec::from_iter(overlap_note(stays, &histories));
    for wave in chunks.chunks(CHUNKS_AT_ONCE) {
        let done: Vec<_> = wave.par_iter().map(summarise).collect();
        for chunk in done {
            let (stays, histories, guesses) = chunk?;
            for (row, exposure) in stays {
                of_stays[row] = exposure;
            }
            for (history, exposure) in histories {
                of_histories[history] = exposure;
            }
            notes.extend(guesses);
        }
    }
    notes.sort();
    notes.dedup();
    let histories = histories.into_iter().zip(of_histories);
    Ok(Exposures {
        stays: of_stays,
        histories: histories
            .map(|(stays, exposure)| History { stays, exposure })
            .collect(),
        realisations: request.realisations,
        notes,
    })
}

impl Request {
    fn checked(&self, rows: usize) -> Result<Self, ModelError> {
        let within = |field, value: usize, least: usize, most: usize| {
            check_range(field, value as f64, least as f64..=most as f64)
        };
        self.options.check()?;
        within(
            "realisations",
            self.realisations,
            MIN_REALISATIONS,
            MAX_DRAWS,
        )?;
        let realisations = self.realisations.max(self.draws.unwrap_or(0));
        if let Some(draws) = self.draws {
            within("draws", draws, 1, MAX_DRAWS)?;
            within("with draws, the number of rows", rows, 0, MAX_DRAWN_PLACES)?;
            within("rows times draws", rows * draws, 0, MAX_DRAWN_VALUES)?;
            within(
                "with draws, rows times realisations",
                rows * realisations,
                0,
                MAX_JOINT_VALUES,
            )?;
        }
        Ok(Self {
            realisations,
            options: self.options.clone(),
            ..*self
        })
    }
}

impl Exposure {
    fn of(mut means: Vec<f64>, request: &Request) -> Result<Self, ModelError> {
        let count = means.len() as f64;
        let (mean, spread) = mean_and_sd(means.iter().copied());
        if !((mean + spread) as f32).is_finite() {
            return Err(ModelError::Numerical(
                "an exposure has no finite mean".into(),
            ));
        }
        // Neighbouring realisations share their parameters, so the draws are spread over all of them.
        let kept = request.draws.unwrap_or(0);
        let draws = (0..kept)
            .map(|draw| means[draw * means.len() / kept] as f32)
            .collect();
        means.sort_unstable_by(f64::total_cmp);
        // A new value falls below the kth of n with probability k/(n+1), so few realisations do not narrow the interval.
        let at = |p: f64| {
            let rank = (p * (count + 1.0) - 1.0) / (count - 1.0);
            quantile(&means, rank.clamp(0.0, 1.0)) as f32
        };
        let (tail, se) = (
            (1.0 - request.options.level) / 2.0,
            spread / (count - 1.0).sqrt(),
        );
        Ok(Self {
            mean: mean as f32,
            sd: (se * count.sqrt()) as f32,
            median: at(0.5),
            lower: at(tail),
            upper: at(1.0 - tail),
            se: se as f32,
            draws,
        })
    }
}

/// The rows of each id, once every row is found usable.
fn histories(fitted: &Fitted, stays: &[Stay]) -> Result<Vec<Vec<usize>>, ModelError> {
    let mut by_id: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for (row, stay) in stays.iter().enumerate() {
        let rows = by_id.entry(&stay.id).or_default();
        rows.push(row);
        check(fitted, stay, rows.len())
            .map_err(|error| ModelError::Invalid(format!("row {}: {error}", row + 1)))?;
    }
    Ok(by_id.into_values().collect())
}

fn check(fitted: &Fitted, stay: &Stay, with_id: usize) -> Result<(), ModelError> {
    check_range(
        "the number of rows with its id",
        with_id as f64,
        1.0..=MAX_STAYS_PER_ID as f64,
    )?;
    fitted.check_period(&stay.steps)?;
    fitted.place(None, Some(stay.position))?;
    for (covariate, value) in fitted.data().covariates.iter().zip(&stay.covariates) {
        let Some(value) = *value else { continue };
        if matches!(covariate.values, CovariateValues::Varying(_)) {
            return Err(ModelError::Invalid(format!(
                "covariate {:?} varies in time, so one value cannot stand for a date range: leave it out, and upload it as a surface or add covariates=interpolate",
                covariate.name
            )));
        }
        check_range(&covariate.name, value, ANY_NUMBER)?;
    }
    Ok(())
}

fn overlap_note(stays: &[Stay], histories: &[Vec<usize>]) -> Option<String> {
    let overlaps = |rows: &&Vec<usize>| {
        let mut ranges: Vec<_> = rows.iter().map(|&row| &stays[row].steps).collect();
        ranges.sort_by_key(|range| range.start());
        ranges
            .windows(2)
            .any(|pair| pair[1].start() <= pair[0].end())
    };
    let count = histories.iter().filter(overlaps).count();
    (count > 0).then(|| {
        format!("Date ranges overlap within {count} of the ids. A shared step counts once for each of its rows.")
    })
}

/// The histories that are simulated together: all of them for draws, or else those close in time.
fn chunks(stays: &[Stay], histories: &[Vec<usize>], request: &Request) -> Vec<Vec<usize>> {
    let size = match request.draws {
        Some(_) => usize::MAX,
        None => CHUNK_STAYS.min(CHUNK_VALUES / request.realisations),
    };
    let mut order: Vec<usize> = (0..histories.len()).collect();
    order.sort_by_cached_key(|&history| {
        let rows = &histories[history];
        let start = rows.iter().map(|&row| stays[row].steps.start()).min();
        (start, &stays[rows[0]].id)
    });
    let (mut chunks, mut filled) = (Vec::<Vec<usize>>::new(), size);
    for history in order {
        if filled >= size {
            chunks.push(Vec::new());
            filled = 0;
        }
        chunks.last_mut().expect("one was pushed").push(history);
        filled += histories[history].len();
    }
    chunks
}

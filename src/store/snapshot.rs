//! Freezes a fit's inputs: readings, stations and covariates as they stood at one instant.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::networks::{self, Variable};
use super::readings::{self, Period, STATIONS_PER_QUERY};
use super::{Store, StoreError, blocking, stations, surfaces};
use crate::air::averaging::StepMean;
use crate::air::calendar::{Calendar, Step};
use crate::air::completeness::Completeness;
use crate::air::units::Units;
use crate::analysis::MAX_HORIZON_STEPS;
use crate::formats::columns::variable_name;
use crate::formats::error::quoted;
use crate::formats::stations::Station;
use crate::formats::surfaces::Summary;
use crate::models::dataset::{self, Covariate, CovariateValues, Dataset, MAX_PANEL_CELLS};
use crate::models::sources;

pub const MAX_COVARIATES: usize = 50;
/// The most values of covariates that vary in time, gaps included.
const MAX_COVARIATE_CELLS: usize = 2 * MAX_PANEL_CELLS;
/// The most values in the surfaces of one fit.
const MAX_SURFACE_CELLS: usize = 50_000_000;
/// A monthly mean is spread with the help of the months on either side.
const MARGIN_DAYS: i64 = 62;

/// Which readings to model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DataRequest {
    pub network: String,
    /// Any variable of the network, such as `pm10`.
    pub pollutant: String,
    #[serde(default)]
    pub step: Step,
    #[serde(default)]
    pub completeness: Completeness,
    /// The first date or time. The default is the first reading.
    pub from: Option<String>,
    /// The last date or time, inclusive. The default is the last reading.
    pub to: Option<String>,
    /// Numeric station attributes, other variables of the network, or its surfaces.
    #[serde(default)]
    pub covariates: Vec<String>,
    #[serde(default)]
    pub exclude_stations: Vec<String>,
}

/// Each station's means, by its id.
type Means = BTreeMap<String, Vec<StepMean>>;

pub async fn load(store: &Store, request: &DataRequest) -> Result<Dataset, StoreError> {
    Ok(load_with_units(store, request).await?.0)
}

/// Also gives the covariates' units: that of the values at the stations, or else of the surface.
pub async fn load_with_units(
    store: &Store,
    request: &DataRequest,
) -> Result<(Dataset, Units), StoreError> {
    let mut db = store
        .pool()
        .begin_with("begin isolation level repeatable read read only")
        .await?;
    let network = networks::get(&mut *db, &request.network).await?;
    let variables = networks::variables(&mut *db, network.id).await?;
    let pollutant = networks::pick(&variables, &request.pollutant)?;
    let calendar = Calendar {
        zone: network.time_zone,
        step: request.step,
    };
    let period = Period::parse(
        calendar.clone(),
        request.from.as_deref(),
        request.to.as_deref(),
    )?
    .under(request.completeness);
    let mut stations = stations::list(&mut *db, network.id).await?;
    let mut uploaded = surfaces::list(&mut *db, network.id).await?;
    let covariates = covariate_names(request, pollutant, &variables, &stations, &uploaded)?;
    uploaded.retain(|surface| covariates.contains(&surface.name));
    let cells: usize = uploaded
        .iter()
        .map(|surface| surface.nodes * surface.times.max(1))
        .sum();
    if cells > MAX_SURFACE_CELLS {
        return Err(StoreError::Invalid(format!(
            "the covariates' surfaces hold {cells} values, but the limit is {MAX_SURFACE_CELLS}; crop or coarsen them"
        )));
    }
    let mut units = networks::units(&mut db, network.id).await?;
    units.retain(|name, _| covariates.contains(name));
    let mut factors = BTreeMap::new();
    for surface in &uploaded {
        factors.insert(&surface.name, surfaces::factor(surface, &units)?);
        if let Some(unit) = &surface.unit {
            units.entry(surface.name.clone()).or_insert(unit.clone());
        }
    }
    exclude(&mut stations, &request.exclude_stations)?;

    let means = load_means(&mut db, network.id, &pollutant.name, &stations, &period).await?;
    stations.retain(|station| means.contains_key(&station.id));
    let (first, steps) = span(&means, request)?;
    let mut data = Dataset {
        pollutant: pollutant.name.clone(),
        unit: pollutant.unit.clone().unwrap_or_default(),
        calendar,
        first,
        steps,
        stations: stations
            .iter()
            .filter_map(|station| {
                Some(dataset::Station {
                    id: station.id.clone(),
                    position: station.position?,
                })
            })
            .collect(),
        values: Vec::new(),
        covariates: Vec::new(),
    };
    data.values = panel(&data, means);

    let varies = |name: &String| variables.iter().any(|variable| variable.name == *name);
    let is_timed = |name: &String| {
        uploaded
            .iter()
            .any(|surface| surface.name == *name && surface.times > 0)
    };
    let mut cells = covariates
        .iter()
        .filter(|name| varies(name) || is_timed(name))
        .count()
        * data.values.len();
    check_covariate_cells(cells)?;
    let future = Period::between(
        data.calendar.clone(),
        data.last() + 1,
        data.last() + MAX_HORIZON_STEPS,
    )
    .under(request.completeness);
    // Covariates are means, even beside daily maxima of the pollutant.
    let (period, future) = (period.of_means(), future.of_means());
    let days = days_around(&data).under(request.completeness);
    let (data, mut complete) = (Arc::new(data), Vec::new());
    for name in covariates {
        let values = if varies(&name) {
            CovariateValues::Varying(panel(
                &data,
                load_means(&mut db, network.id, &name, &stations, &period).await?,
            ))
        } else {
            CovariateValues::Static(
                stations
                    .iter()
                    .map(|station| number(station, &name).unwrap_or(f64::NAN))
                    .collect(),
            )
        };
        let mut daily = Vec::new();
        if matches!(&values, CovariateValues::Varying(values) if values.iter().any(|value| value.is_nan()))
        {
            let mut means = load_means(&mut db, network.id, &name, &stations, &days).await?;
            daily.extend(
                stations
                    .iter()
                    .map(|station| means.remove(&station.id).unwrap_or_default()),
            );
        }
        let mut ahead = Means::new();
        if varies(&name) {
            ahead = load_means(&mut db, network.id, &name, &stations, &future).await?;
            cells += ahead.values().map(Vec::len).sum::<usize>();
            check_covariate_cells(cells)?;
        }
        let surface = surfaces::load(&mut *db, network.id, &name).await?;
        let (data, factor) = (Arc::clone(&data), factors.get(&name).copied());
        let combine = move || {
            let mut covariate = Covariate::new(&name, values);
            sources::spread_coarse(&mut covariate, &data, &daily);
            // Spreading leaves a note. A monthly mean must not pass for the value of its first day.
            if covariate.notes.is_empty() {
                covariate.ahead = ahead;
            }
            if let Some((surface, factor)) = surface.zip(factor) {
                sources::attach_surface(&mut covariate, &data, surfaces::scaled(surface, factor));
            }
            covariate
        };
        complete.push(blocking(combine).await);
    }
    db.commit().await?;
    let data = Dataset {
        covariates: complete,
        ..Arc::unwrap_or_clone(data)
    };
    Ok((data, units))
}

fn check_covariate_cells(cells: usize) -> Result<(), StoreError> {
    if cells > MAX_COVARIATE_CELLS {
        return Err(StoreError::Invalid(format!(
            "the covariates span {cells} values, but the limit is {MAX_COVARIATE_CELLS}; narrow from and to"
        )));
    }
    Ok(())
}

fn days_around(data: &Dataset) -> Period {
    let days = data.calendar.with_step(Step::Day);
    let [first, end] =
        [data.first, data.last() + 1].map(|step| days.index(data.calendar.start(step)));
    Period::between(days, first - MARGIN_DAYS, end - 1 + MARGIN_DAYS)
}

fn number(station: &Station, attribute: &str) -> Option<f64> {
    station.attributes.get(attribute)?.as_f64()
}

fn covariate_names(
    request: &DataRequest,
    pollutant: &Variable,
    variables: &[Variable],
    stations: &[Station],
    surfaces: &[Summary],
) -> Result<Vec<String>, StoreError> {
    let count = request.covariates.len();
    if count > MAX_COVARIATES {
        return Err(StoreError::Invalid(format!(
            "there are {count} covariates, but the limit is {MAX_COVARIATES}"
        )));
    }
    let mut names = Vec::new();
    for written in &request.covariates {
        let name = variable_name(written);
        let is_variable = variables.iter().any(|variable| variable.name == name);
        // One word makes a whole column text, so that word is the one to show.
        let text = stations
            .iter()
            .filter_map(|station| Some((&station.id, station.attributes.get(&name)?.as_str()?)))
            .min_by_key(|(_, text)| text.parse::<f64>().is_ok());
        let cause = if names.contains(&name) {
            "is given twice".into()
        } else if name == pollutant.name {
            "is the pollutant itself".into()
        } else if let (false, Some((id, text))) = (is_variable, text) {
            format!(
                "holds text, not numbers: station {} has {}",
                quoted(id),
                quoted(text)
            )
        } else if is_variable
            || surfaces.iter().any(|surface| surface.name == name)
            || stations
                .iter()
                .any(|station| number(station, &name).is_some())
        {
            names.push(name);
            continue;
        } else {
            "is neither a variable or a surface of the network nor an attribute of its stations"
                .into()
        };
        return Err(StoreError::Invalid(format!(
            "covariate {} {cause}",
            quoted(written)
        )));
    }
    Ok(names)
}

/// Drops the named stations, and those without a position.
fn exclude(stations: &mut Vec<Station>, ids: &[String]) -> Result<(), StoreError> {
    for id in ids {
        let at = stations.binary_search_by(|station| station.id.cmp(id));
        let at = at.map_err(|_| {
            StoreError::Invalid(format!("exclude_stations: {}", stations::unknown(id)))
        })?;
        stations[at].position = None;
    }
    stations.retain(|station| station.position.is_some());
    Ok(())
}

async fn load_means(
    db: &mut PgConnection,
    network: i32,
    variable: &str,
    stations: &[Station],
    period: &Period,
) -> Result<Means, StoreError> {
    let mut series = readings::list_series(&mut *db, network, Some(variable), None).await?;
    series.retain(|one| {
        stations
            .binary_search_by(|station| station.id.cmp(&one.station))
            .is_ok()
    });
    let by_station: Vec<_> = series.chunk_by(|a, b| a.station == b.station).collect();
    let (mut means, mut count) = (Means::new(), 0);
    for batch in by_station.chunks(STATIONS_PER_QUERY) {
        let loaded = readings::load(&mut *db, &batch.concat(), period.starts()).await?;
        let period = period.clone();
        let averaged: Vec<_> = blocking(move || {
            let by_station = loaded.chunk_by(|a, b| a.station == b.station);
            by_station
                .map(|series| (series[0].station.clone(), period.means(series)))
                .collect()
        })
        .await;
        count += averaged.iter().map(|(_, steps)| steps.len()).sum::<usize>();
        if count > MAX_PANEL_CELLS {
            return Err(too_large(format!("{variable} has at least {count} values")));
        }
        means.extend(averaged.into_iter().filter(|(_, steps)| !steps.is_empty()));
    }
    Ok(means)
}

/// The first step with a reading, and the number of steps through the last.
fn span(means: &Means, request: &DataRequest) -> Result<(i64, usize), StoreError> {
    let first = means.values().map(|steps| steps[0].0).min();
    let last = means.values().map(|steps| steps[steps.len() - 1].0).max();
    let Some((first, last)) = first.zip(last) else {
        let needs = request.completeness.describe(request.step);
        return Err(StoreError::Invalid(format!(
            "too little data: in the period, no included station with a position has {needs}, of {}",
            quoted(&request.pollutant)
        )));
    };
    let steps = (last - first + 1) as usize;
    if steps * means.len() > MAX_PANEL_CELLS {
        return Err(too_large(format!(
            "the data span {} stations by {steps} steps",
            means.len()
        )));
    }
    Ok((first, steps))
}

fn too_large(size: String) -> StoreError {
    StoreError::Invalid(format!(
        "{size}, but a fit holds at most {MAX_PANEL_CELLS} values, gaps included; narrow from and to, or use a longer step"
    ))
}

/// Lays means out as [`Dataset::values`].
fn panel(data: &Dataset, means: Means) -> Vec<f64> {
    let width = data.stations.len();
    let mut values = vec![f64::NAN; width * data.steps];
    for (id, steps) in means {
        let column = data
            .station_index(&id)
            .expect("means are loaded for the panel's stations");
        for (step, mean) in steps
            .into_iter()
            .filter(|(step, _)| (data.first..=data.last()).contains(step))
        {
            values[(step - data.first) as usize * width + column] = mean;
        }
    }
    values
}

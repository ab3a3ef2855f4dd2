//! Draws a synthetic network from one of Cahill's fields: independent, AR(1) or a random walk.

mod request;
#[cfg(test)]
mod tests;

use rand::RngExt;

pub use request::{FieldKind, SimulatedStation, SimulationRequest};

use super::grid::checked_bbox;
use crate::air::pollutants::is_sentinel;
use crate::models::ModelError;
use crate::models::dataset::{Dataset, Station};
use crate::models::progress::Progress;
use crate::models::spec::TransformKind;
use crate::stats::linalg::{self, Matrix};
use crate::stats::random::{normal, normals, stream};
use crate::stats::sphere::{Position, chord};
use crate::stats::transform::Transform;

const STEPS_PER_BLOCK: usize = 64;
/// An upload refuses more.
const LARGEST_READING: f64 = 1e12;

/// Sites, field, noise and gaps have a random stream each, so changing one leaves the others alone.
pub fn simulate(
    request: &SimulationRequest,
    seed: u64,
    progress: &Progress,
) -> Result<Dataset, ModelError> {
    request.check()?;
    let ((calendar, first), (pollutant, unit)) = (request.start()?, request.variable()?);
    let (stations, given) = (stations(request, seed)?, &request.parameters);
    let factor = correlation_factor(request, &stations, progress)?;
    let (carried, renewed) = match (request.model, given.rho) {
        (FieldKind::RwField, _) => (1.0, 1.0),
        (_, Some(rho)) => (rho, (1.0 - rho * rho).sqrt()),
        (_, None) => (0.0, 1.0),
    };
    let power = match request.transform {
        TransformKind::Log => 0.0,
        TransformKind::Sqrt => 0.5,
        TransformKind::None | TransformKind::Auto => 1.0,
    };
    let transform = Transform { power, shift: 0.0 };
    let [mut shocks, mut noise, mut gaps] = [1, 2, 3].map(|part| stream(seed, &[part]));
    let mut field = vec![0.0; stations.len()];
    let mut values = Vec::with_capacity(stations.len() * request.steps);
    for start in (0..request.steps).step_by(STEPS_PER_BLOCK) {
        progress.report(0.5 + 0.5 * start as f64 / request.steps as f64)?;
        let white = normals(
            &mut shocks,
            stations.len(),
            STEPS_PER_BLOCK.min(request.steps - start),
        );
        let innovations = linalg::product(factor.as_ref(), white.as_ref());
        for step in 0..innovations.ncols() {
            let weight = given.variance.sqrt() * if start + step == 0 { 1.0 } else { renewed };
            for (field, innovation) in field.iter_mut().zip(innovations.col_as_slice(step)) {
                *field = carried * *field + weight * innovation;
                let value = transform
                    .inverse(given.intercept + *field + given.nugget.sqrt() * normal(&mut noise));
                if value > LARGEST_READING || is_sentinel(value, Some(pollutant)) {
                    return Err(ModelError::Invalid(format!(
                        "a reading came out as {value:.3e}, which an upload would not keep: change parameters.intercept, or lower parameters.variance"
                    )));
                }
                values.push(if gaps.random_bool(request.gap_share) {
                    f64::NAN
                } else {
                    value
                });
            }
        }
    }
    Ok(Dataset {
        pollutant: pollutant.name().into(),
        unit,
        calendar,
        first,
        steps: request.steps,
        stations,
        values,
        covariates: Vec::new(),
    })
}

/// The given stations, or sites spread evenly by area. Ordered by id.
fn stations(request: &SimulationRequest, seed: u64) -> Result<Vec<Station>, ModelError> {
    let station = |id, lon, lat| Station {
        id,
        position: Position { lon, lat },
    };
    let mut stations: Vec<Station> = (request.stations.iter().flatten())
        .map(|given| station(given.station.clone(), given.lon, given.lat))
        .collect();
    if let Some((count, bbox)) = request.sites.zip(request.bbox) {
        let [west, south, east, north] = checked_bbox(bbox)?;
        let [low, high] = [south, north].map(|lat| lat.to_radians().sin());
        let mut random = stream(seed, &[0]);
        stations.extend((1..=count).map(|number| {
            let lon = west + (east - west) * random.random::<f64>();
            let lat = (low + (high - low) * random.random::<f64>())
                .asin()
                .to_degrees();
            station(
                format!("S{number:04}"),
                if lon > 180.0 { lon - 360.0 } else { lon },
                lat,
            )
        }));
    }
    stations.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(stations)
}

fn correlation_factor(
    request: &SimulationRequest,
    stations: &[Station],
    progress: &Progress,
) -> Result<Matrix, ModelError> {
    let kernel = request.covariance.kernel(request.parameters.smoothness);
    let points: Vec<_> = stations
        .iter()
        .map(|station| station.position.cartesian())
        .collect();
    // Smooth kernels and shared positions make the matrix singular to rounding.
    for jitter in [1e-10, 1e-7, 1e-4] {
        progress.check()?;
        let mut correlation = Matrix::zeros(points.len(), points.len());
        for (column, &anchor) in points.iter().enumerate() {
            let distances: Vec<f64> = points[column..]
                .iter()
                .map(|&point| chord(point, anchor))
                .collect();
            let lower = &mut correlation.col_as_slice_mut(column)[column..];
            kernel.correlate(&distances, request.parameters.range_km, lower);
            lower[0] += jitter;
        }
        if let Some(factor) = linalg::cholesky(correlation) {
            return Ok(factor);
        }
    }
    Err(ModelError::Numerical(
        "the sites' correlation matrix could not be factored".into(),
    ))
}

//! Each model as one dense Gaussian over a panel's readings. It shares no algebra with the engine.

use std::collections::BTreeMap;

use hazefield::air::calendar::{Calendar, Step, Zone};
use hazefield::models::dataset::{Covariate, CovariateValues, Dataset, Station};
use hazefield::models::knots::Knots;
use hazefield::models::segments::Segments;
use hazefield::models::spec::{CovarianceKind, ModelKind, ModelSpec};
use hazefield::stats::random::{Stream, normal};
use hazefield::stats::sphere::Position;
use nalgebra::{Cholesky, DMatrix, DVector, Dyn, Matrix2, Vector2, Vector3, Vector4};
use rand::RngExt;

pub type Values = BTreeMap<String, f64>;

pub const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// Random sites in a square of two degrees, from a Monday on. Readings are 0 until simulated.
///
/// A seventh of the cells and the whole fourth day are gaps, but the first station has no others.
pub fn network(stations: usize, steps: usize, stream: &mut Stream) -> Dataset {
    let calendar = Calendar {
        zone: Zone::utc(),
        step: Step::Day,
    };
    let mut normals = |count| (0..count).map(|_| normal(stream)).collect::<Vec<_>>();
    let covariates = vec![
        Covariate::new("height", CovariateValues::Static(normals(stations))),
        Covariate::new("wind", CovariateValues::Varying(normals(stations * steps))),
    ];
    let is_gap = |cell: usize| {
        cell / stations == 3 || !cell.is_multiple_of(stations) && stream.random_bool(1.0 / 7.0)
    };
    let values = (0..stations * steps)
        .map(is_gap)
        .map(|gap| if gap { f64::NAN } else { 0.0 })
        .collect();
    let station = |index| Station {
        id: format!("S{index:03}"),
        position: Position {
            lon: stream.random_range(9.0..11.0),
            lat: stream.random_range(49.0..51.0),
        },
    };
    Dataset {
        pollutant: "pm10".into(),
        unit: "µg/m³".into(),
        first: calendar.parse("2024-01-01").unwrap(),
        calendar,
        steps,
        stations: (0..stations).map(station).collect(),
        values,
        covariates,
    }
}

/// A model with every parameter known. A variance or coefficient that is not given is 0.
pub struct Definition<'a> {
    pub spec: &'a ModelSpec,
    pub values: &'a Values,
}

impl Definition<'_> {
    /// Replaces the readings, and keeps the gaps.
    pub fn simulate(&self, data: &mut Dataset, stream: &mut Stream) {
        let (mean, root) = self.distribution(data);
        let readings = root.l() * DVector::from_fn(mean.len(), |_, _| normal(stream)) + mean;
        for (cell, &reading) in data
            .values
            .iter_mut()
            .filter(|cell| !cell.is_nan())
            .zip(&readings)
        {
            *cell = reading;
        }
    }

    /// Up to a constant.
    pub fn log_likelihood(&self, data: &Dataset) -> f64 {
        let (mean, root) = self.distribution(data);
        let residuals = DVector::from_vec(data.readings().collect()) - mean;
        -0.5 * (root.ln_determinant() + residuals.dot(&root.solve(&residuals)))
    }

    fn get(&self, name: &str) -> f64 {
        self.values.get(name).copied().unwrap_or(0.0)
    }

    fn distribution(&self, data: &Dataset) -> (DVector<f64>, Cholesky<f64, Dyn>) {
        let width = data.stations.len();
        let observed = (0..data.values.len()).filter(|&cell| !data.values[cell].is_nan());
        let cells: Vec<_> = observed.map(|cell| (cell % width, cell / width)).collect();
        let points = self.points(data, &data.positions());
        let field = |prefix: &str| {
            self.correlations(&points, &points, self.get(&format!("{prefix}range_km")))
        };
        let own = |name| DMatrix::identity(width, width) * self.get(name);
        let ratio = |station: &Station| {
            self.values
                .get(&format!("ratio_{}", station.id))
                .copied()
                .unwrap_or(1.0)
        };
        let noise =
            DVector::from_iterator(width, data.stations.iter().map(ratio)) * self.get("nugget");

        let slow = match &self.spec.knots {
            Some(Knots::At(pairs)) => {
                let knots: Vec<_> = pairs
                    .iter()
                    .map(|&[lon, lat]| Position { lon, lat })
                    .collect();
                let (knots, range) = (self.points(data, &knots), self.get("range_km"));
                let across = self.correlations(&points, &knots, range);
                &across
                    * self
                        .correlations(&knots, &knots, range)
                        .try_inverse()
                        .unwrap()
                    * across.transpose()
            }
            _ => field(""),
        } * self.get("variance")
            + own("site_variance");
        let lasting = field("lasting_") * self.get("lasting_variance") + own("offset_variance");
        let white = field("fast_") * self.get("fast_variance") + DMatrix::from_diagonal(&noise);
        let in_time = DMatrix::from_fn(data.steps, data.steps, |s, t| {
            self.in_time(data, s.min(t), s.max(t))
        });

        let covariance = DMatrix::from_fn(cells.len(), cells.len(), |row, column| {
            let ((a, s), (b, t)) = (cells[row], cells[column]);
            lasting[(a, b)] + slow[(a, b)] * in_time[(s, t)] + f64::from(s == t) * white[(a, b)]
        });
        let means = cells
            .iter()
            .map(|&(station, step)| self.mean(data, station, step));
        (
            DVector::from_iterator(cells.len(), means),
            covariance.cholesky().unwrap(),
        )
    }

    /// The suffix of the parameters of a step's segment, and that segment's first step.
    fn segment(&self, data: &Dataset, step: usize) -> (String, usize) {
        let Some(Segments::Starts(dates)) = &self.spec.segments else {
            return (String::new(), 0);
        };
        let starts = dates
            .iter()
            .map(|date| (data.calendar.parse(date).unwrap() - data.first) as usize);
        let (index, start) = starts
            .enumerate()
            .rfind(|&(_, start)| start <= step)
            .unwrap();
        (format!("_{}", index + 1), start)
    }

    fn mean(&self, data: &Dataset, station: usize, step: usize) -> f64 {
        let linear = |step: usize| {
            let term = |covariate: &Covariate| {
                self.get(&format!("beta_{}", covariate.name))
                    * match &covariate.values {
                        CovariateValues::Static(values) => values[station],
                        CovariateValues::Varying(values) => {
                            values[step * data.stations.len() + station]
                        }
                    }
            };
            self.get("intercept")
                + self.get(&format!("weekday_{}", WEEKDAYS[step % 7]))
                + data.covariates.iter().map(term).sum::<f64>()
        };
        if self.spec.model != ModelKind::Ar {
            return linear(step);
        }
        let (suffix, start) = self.segment(data, step);
        (start..=step).fold(self.get(&format!("start_mean{suffix}")), |mean, step| {
            self.get("rho") * mean + linear(step)
        })
    }

    /// The slow field's covariance between two steps, as a multiple of `variance`.
    fn in_time(&self, data: &Dataset, earlier: usize, later: usize) -> f64 {
        let (suffix, start) = self.segment(data, later);
        let (rho, lag) = (self.get("rho"), (later - earlier) as i32);
        match self.spec.model {
            _ if earlier < start => 0.0,
            ModelKind::Gp => f64::from(lag == 0),
            ModelKind::RwField => (earlier - start + 1) as f64,
            ModelKind::Ar | ModelKind::Gpp => {
                let initial = self.get(&format!("start_variance{suffix}")) / self.get("variance");
                rho.powi(lag)
                    * (start..=earlier).fold(initial, |variance, _| rho * rho * variance + 1.0)
            }
            // The Yule-Walker recursion. Without `rho_2` it is AR(1).
            _ => {
                let second = self.get("rho_2");
                (0..lag)
                    .fold((1.0, rho), |(this, next), _| {
                        (next, rho * (1.0 - second) * next + second * this)
                    })
                    .0
            }
        }
    }

    /// East and north after stretching, up, and the first covariate as a distance if it is static.
    fn points(&self, data: &Dataset, positions: &[Position]) -> Vec<Vector4<f64>> {
        let in_space = |position: &Position| {
            let (lon, lat) = (position.lon.to_radians(), position.lat.to_radians());
            6371.0 * Vector3::new(lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin())
        };
        let up = data
            .positions()
            .iter()
            .map(in_space)
            .sum::<Vector3<f64>>()
            .normalize();
        let east = Vector3::z().cross(&up).normalize();
        let (straight, diagonal) = (
            self.get("anisotropy_east"),
            self.get("anisotropy_northeast"),
        );
        let stretch = Matrix2::new(straight, diagonal, diagonal, -straight).exp();
        let point = |(index, point): (usize, Vector3<f64>)| {
            let flat = stretch * Vector2::new(point.dot(&east), point.dot(&up.cross(&east)));
            let height = match data.covariates.first().map(|covariate| &covariate.values) {
                Some(CovariateValues::Static(heights)) => heights[index],
                _ => 0.0,
            };
            Vector4::new(
                flat.x,
                flat.y,
                point.dot(&up),
                self.get("distance_height") * height,
            )
        };
        positions
            .iter()
            .map(in_space)
            .enumerate()
            .map(point)
            .collect()
    }

    fn correlations(
        &self,
        rows: &[Vector4<f64>],
        columns: &[Vector4<f64>],
        range_km: f64,
    ) -> DMatrix<f64> {
        DMatrix::from_fn(rows.len(), columns.len(), |row, column| {
            let distance = (rows[row] - columns[column]).norm();
            let u = distance / range_km;
            match self.spec.covariance {
                _ if distance == 0.0 => 1.0,
                _ if range_km == 0.0 => 0.0,
                CovarianceKind::Exponential => (-u).exp(),
                CovarianceKind::Gaussian => (-u * u).exp(),
                CovarianceKind::Spherical if u < 1.0 => 1.0 - 1.5 * u + 0.5 * u.powi(3),
                CovarianceKind::Spherical => 0.0,
                CovarianceKind::Matern => {
                    let kappa = self.get("smoothness");
                    let x = (2.0 * kappa).sqrt() * u;
                    let bessel = complex_bessel::besselk(kappa, x.into()).unwrap().re;
                    (1.0 - kappa).exp2() / libm::tgamma(kappa) * x.powf(kappa) * bessel
                }
            }
        })
    }
}

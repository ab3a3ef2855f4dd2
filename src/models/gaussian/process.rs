//! A Gaussian space-time process with all its parameters known, and its covariances among stations.

use std::sync::OnceLock;

use faer::MatRef;

use super::parameters::Values;
use super::setup::Setup;
use crate::stats::autocovariance::Autocovariance;
use crate::stats::dynamics::{Dynamics, Segments};
use crate::stats::geometry::{Stretch, distances};
use crate::stats::kernel::Kernel;
use crate::stats::linalg::{self, Matrix, product};

/// Added to each field's variance in proportion, so that stations may share a position.
const JITTER: f64 = 1e-8;

/// A spatial field plus an independent term per site.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub variance: f64,
    pub range_km: f64,
    pub site_variance: f64,
}

impl Field {
    pub const ABSENT: Self = Self {
        variance: 0.0,
        range_km: 1.0,
        site_variance: 0.0,
    };

    /// The field of the parameters `variance` and `range_km`.
    pub fn main(values: &Values) -> Self {
        Self {
            variance: values["variance"],
            range_km: values["range_km"],
            site_variance: 0.0,
        }
    }

    pub fn total(&self) -> f64 {
        self.variance + self.site_variance
    }
}

/// y = linear terms + lasting(s) + slow(s, t) + fast(s, t) + noise.
#[derive(Clone, Debug)]
pub struct Process {
    pub slow: Option<(Field, Dynamics)>,
    pub lasting: Option<Field>,
    /// Independent between steps.
    pub fast: Field,
    pub nugget: f64,
    /// The share of the mean that each step carries into the next.
    pub carry: Option<f64>,
    pub anisotropy: [f64; 2],
}

impl Process {
    /// Measurement noise alone, to which a model adds its fields.
    pub fn noise(values: &Values) -> Self {
        Self {
            slow: None,
            lasting: None,
            fast: Field::ABSENT,
            nugget: values["nugget"],
            carry: None,
            anisotropy: [0.0; 2],
        }
    }

    /// Lasting, slow and fast, whether present or not.
    pub fn fields(&self) -> [Field; 3] {
        let slow = self.slow.as_ref().map(|(field, _)| *field);
        [self.lasting, slow, Some(self.fast)].map(|field| field.unwrap_or(Field::ABSENT))
    }

    /// Without a slow field, steps are independent.
    pub fn dynamics(&self) -> Dynamics {
        self.slow.as_ref().map_or_else(
            || Dynamics::stationary(0.0, 0.0),
            |(_, dynamics)| dynamics.clone(),
        )
    }
}

/// A process laid over a network.
pub struct Placed {
    pub process: Process,
    pub kernel: Kernel,
    pub stretch: Stretch,
    /// Stretched, a row each.
    pub stations: Matrix,
    pub knots: Option<Matrix>,
    /// Among all the stations, which a large network never asks for.
    distances: OnceLock<Vec<f64>>,
}

/// The slow field's covariance at its own places, and the map from those to the stations if they are knots.
pub struct SlowSpace {
    pub covariance: Matrix,
    pub to_stations: Option<Matrix>,
}

impl Placed {
    pub fn new(setup: &Setup, values: &Values, stations: &Matrix) -> Self {
        let (process, stretch) = setup.process(values);
        let stations = stretch.apply(stations);
        Self {
            kernel: setup.covariance.kernel(values.get("smoothness").copied()),
            knots: setup
                .knots
                .as_ref()
                .map(|knots| setup.frame.points(knots.iter().copied(), 0)),
            distances: OnceLock::new(),
            process,
            stretch,
            stations,
        }
    }

    /// The same process over some of the stations.
    pub fn among(&self, stations: &[usize]) -> Self {
        Self {
            process: self.process.clone(),
            kernel: self.kernel.clone(),
            stretch: self.stretch.clone(),
            stations: linalg::rows(&self.stations, stations),
            knots: self.knots.clone(),
            distances: OnceLock::new(),
        }
    }

    fn distances(&self) -> &[f64] {
        self.distances
            .get_or_init(|| distances(&self.stations, self.stations.as_ref()))
    }

    /// From points that are not yet stretched to each station, station by station.
    pub fn distances_from(&self, points: &Matrix) -> Vec<f64> {
        distances(&self.stretch.apply(points), self.stations.as_ref())
    }

    pub fn in_time(&self, segments: &Segments, steps: usize) -> Autocovariance {
        Autocovariance::new(&self.process.dynamics(), segments, steps)
    }

    /// The slow and the white covariance, when these stations are the given ones of the network.
    pub fn varying(&self, stations: &[usize], noise_ratios: &[f64]) -> [Matrix; 2] {
        let ratios: Vec<_> = stations
            .iter()
            .map(|&station| noise_ratios[station])
            .collect();
        let [_, slow, _] = self.process.fields();
        [self.square(&slow, self.distances()), self.white(&ratios)]
    }

    /// A field's spatial part at distances that are laid out in columns of `rows`.
    pub fn covariances(&self, field: &Field, distances: &[f64], rows: usize) -> Matrix {
        let mut flat = vec![0.0; distances.len()];
        if field.variance > 0.0 {
            self.kernel.correlate(distances, field.range_km, &mut flat);
        }
        MatRef::from_column_major_slice(&flat, rows, flat.len() / rows)
            * faer::Scale(field.variance)
    }

    fn square(&self, field: &Field, distances: &[f64]) -> Matrix {
        let mut covariance = self.covariances(field, distances, distances.len().isqrt());
        linalg::add_to_diagonal(&mut covariance, |_| {
            field.site_variance + JITTER * field.variance
        });
        covariance
    }

    pub fn lasting(&self) -> Option<Matrix> {
        Some(self.square(self.process.lasting.as_ref()?, self.distances()))
    }

    /// The fast field plus noise, which each station scales by its ratio.
    pub fn white(&self, noise_ratios: &[f64]) -> Matrix {
        // The floor keeps the likelihood bounded when two stations report the same values.
        let floor = JITTER
            * self
                .process
                .slow
                .as_ref()
                .map_or(0.0, |(field, _)| field.total());
        let mut covariance = self.square(&self.process.fast, self.distances());
        linalg::add_to_diagonal(&mut covariance, |station| {
            self.process.nugget * noise_ratios[station] + floor
        });
        covariance
    }

    /// `None` without a slow field, or if its covariance among knots is singular.
    pub fn slow(&self) -> Option<SlowSpace> {
        let (field, _) = self.process.slow.as_ref()?;
        let Some(knots) = &self.knots else {
            return Some(SlowSpace {
                covariance: self.square(field, self.distances()),
                to_stations: None,
            });
        };
        let covariance = self.square(field, &distances(knots, knots.as_ref()));
        let across = self.covariances(
            field,
            &distances(&self.stations, knots.as_ref()),
            self.stations.nrows(),
        );
        let whitener = linalg::invert_lower(&linalg::cholesky(covariance.clone())?);
        let whitened = product(across.as_ref(), whitener.transpose());
        Some(SlowSpace {
            covariance,
            to_stations: Some(product(whitened.as_ref(), whitener.as_ref())),
        })
    }
}

impl SlowSpace {
    pub fn at_stations(self) -> Matrix {
        match &self.to_stations {
            None => self.covariance,
            Some(map) => product(
                product(map.as_ref(), self.covariance.as_ref()).as_ref(),
                map.transpose(),
            ),
        }
    }
}

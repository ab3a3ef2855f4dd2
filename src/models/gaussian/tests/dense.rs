//! A small world whose joint distribution is written out in full, with none of the engine's shortcuts.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use serde_json::json;

use crate::air::calendar::{Calendar, Step, Zone};
use crate::models::ModelError;
use crate::models::dataset::{Covariate, CovariateValues, Dataset, Station};
use crate::models::gaussian::setup::Setup;
use crate::models::predictor::{Cell, CovariateSource, Place};
use crate::models::spec::{ModelKind, ModelSpec};
use crate::stats::random::{normal, stream};
use crate::stats::sphere::Position;

pub const MODELS: [&str; 7] = [
    "regression",
    "gp",
    "ar",
    "gpp",
    "ar1_field",
    "rw_field",
    "multiscale",
];
pub const STATIONS: usize = 9;
pub const STEPS: usize = 15;
/// A Monday.
pub const FIRST: i64 = 18_267;
const SECOND_SEGMENT: usize = 9;

/// The first places are the stations, and the rest are unmonitored.
pub struct World {
    pub spec: ModelSpec,
    pub places: Vec<Place>,
    altitudes: Vec<f64>,
}

/// A place's index and a step from the start.
pub type Site = (usize, usize);

impl World {
    pub fn new(model: &str, unmonitored: usize) -> Self {
        let field = json!({"variance": 25, "range_km": 150, "nugget": 4});
        let own = match model {
            "ar" | "gpp" => json!({"rho": 0.6, "start_variance_1": 40, "start_variance_2": 10}),
            "ar1_field" => json!({"rho": 0.7}),
            "multiscale" => {
                json!({"rho": 0.7, "rho_2": -0.3, "site_variance": 3, "fast_variance": 6, "fast_range_km": 60,
                "lasting_variance": 9, "lasting_range_km": 90, "offset_variance": 2, "distance_altitude": 0.2,
                "anisotropy_east": 0, "anisotropy_northeast": 0})
            }
            _ => json!({}),
        };
        let mut fixed = if model == "regression" {
            json!({"nugget": 4})
        } else {
            field
        };
        fixed
            .as_object_mut()
            .unwrap()
            .extend(own.as_object().unwrap().clone());
        let knots =
            (model == "gpp").then_some([[8.5, 57.5], [11.0, 58.0], [9.5, 59.5], [10.0, 58.5]]);
        let spec = json!({"model": model, "transform": "none", "fixed": fixed, "knots": knots, "segments": ["2020-01-06", "2020-01-15"]});

        let mut random = stream(3, &[]);
        let mut places: Vec<Place> = (0..STATIONS + unmonitored)
            .map(|index| Place {
                position: Position {
                    lon: random.random_range(8.0..12.0),
                    lat: random.random_range(57.0..60.0),
                },
                station: (index < STATIONS).then_some(index),
            })
            .collect();
        places[1].position = places[0].position;
        if unmonitored > 0 {
            places[STATIONS].position = places[2].position;
        }
        let altitudes = places
            .iter()
            .map(|_| random.random_range(0.0..800.0))
            .collect();
        Self {
            spec: serde_json::from_value(spec).unwrap(),
            places,
            altitudes,
        }
    }

    fn wind(&self, (place, step): Site) -> f64 {
        5.0 + 2.0
            * (1.3 * step as f64 + self.places[place].position.lon * (1 + step % 3) as f64).sin()
    }

    /// Readings drawn from the model, with one empty step and a share of scattered gaps.
    pub fn dataset(&self, gap_share: f64, seed: u64) -> Dataset {
        let sites: Vec<Site> = (0..STEPS)
            .flat_map(|step| (0..STATIONS).map(move |station| (station, step)))
            .collect();
        let mut random = stream(seed, &[]);
        let covariance = self.covariances(&sites, &sites)
            + DMatrix::identity(sites.len(), sites.len()) * self.spec.fixed["nugget"];
        let field = covariance.cholesky().unwrap().l()
            * DVector::from_fn(sites.len(), |_, _| normal(&mut random));
        let value = |(site, field): (&Site, &f64)| {
            let missing = site.1 == 5
                || (site.1 != 0 && site.1 != SECOND_SEGMENT && random.random::<f64>() < gap_share);
            if missing { f64::NAN } else { 60.0 + field }
        };
        let station = |index: usize| Station {
            id: format!("S{index}"),
            position: self.places[index].position,
        };
        Dataset {
            pollutant: "pm10".into(),
            unit: "µg/m³".into(),
            calendar: Calendar {
                zone: Zone::utc(),
                step: Step::Day,
            },
            first: FIRST,
            steps: STEPS,
            stations: (0..STATIONS).map(station).collect(),
            values: sites.iter().zip(&field).map(value).collect(),
            covariates: vec![
                Covariate::new(
                    "altitude",
                    CovariateValues::Static(self.altitudes[..STATIONS].to_vec()),
                ),
                Covariate::new(
                    "wind",
                    CovariateValues::Varying(sites.iter().map(|&site| self.wind(site)).collect()),
                ),
            ],
        }
    }

    /// A step's segment, and how far into it the step lies, from 1.
    fn segment(step: usize) -> (usize, i32) {
        if step < SECOND_SEGMENT {
            (1, step as i32 + 1)
        } else {
            (2, (step - SECOND_SEGMENT) as i32 + 1)
        }
    }

    fn covariance(&self, (a, s): Site, (b, t): Site) -> f64 {
        let value = |name: &str| self.spec.fixed.get(name).copied().unwrap_or(0.0);
        let (here, there) = (self.places[a].position, self.places[b].position);
        let distance = here
            .distance_km(there)
            .hypot(value("distance_altitude") * (self.altitudes[a] - self.altitudes[b]));
        let field = |prefix: &str| {
            value(&format!("{prefix}variance"))
                * (-distance / value(&format!("{prefix}range_km"))).exp()
        };
        let ((segment, i), (other, j)) = (Self::segment(s), Self::segment(t));
        let (together, rho) = (f64::from(segment == other), value("rho"));
        let accumulated = || {
            let start = value(&format!("start_variance_{segment}")) / value("variance");
            together
                * (start * rho.powi(i + j)
                    + (1..=i.min(j)).map(|k| rho.powi(i + j - 2 * k)).sum::<f64>())
        };
        match self.spec.model {
            ModelKind::Regression => 0.0,
            ModelKind::Gp => field("") * f64::from(s == t),
            ModelKind::Ar1Field => field("") * together * rho.powi((i - j).abs()),
            ModelKind::RwField => field("") * together * f64::from(i.min(j)),
            ModelKind::Ar => field("") * accumulated(),
            ModelKind::Gpp => {
                let Some(crate::models::knots::Knots::At(knots)) = &self.spec.knots else {
                    unreachable!()
                };
                let knot = |k: usize| Position {
                    lon: knots[k][0],
                    lat: knots[k][1],
                };
                let r = |a: Position, b| (-a.distance_km(b) / value("range_km")).exp();
                let among = nalgebra::Matrix4::from_fn(|k, l| r(knot(k), knot(l)));
                let [c, d] =
                    [here, there].map(|place| nalgebra::Vector4::from_fn(|k, _| r(place, knot(k))));
                value("variance") * c.dot(&(among.try_inverse().unwrap() * d)) * accumulated()
            }
            _ => {
                let lags = [rho * (1.0 - value("rho_2")), value("rho_2")];
                let memory = (0..(i - j).abs())
                    .fold((1.0, rho), |(a, b), _| (b, lags[0] * b + lags[1] * a))
                    .0;
                let own = f64::from(a == b);
                field("lasting_")
                    + own * value("offset_variance")
                    + (field("") + own * value("site_variance")) * together * memory
                    + field("fast_") * f64::from(s == t)
            }
        }
    }

    fn covariances(&self, rows: &[Site], columns: &[Site]) -> DMatrix<f64> {
        DMatrix::from_fn(rows.len(), columns.len(), |i, j| {
            self.covariance(rows[i], columns[j])
        })
    }

    /// The design under the engine's own names and centres for the terms.
    fn design(&self, setup: &Setup, sites: &[Site]) -> DMatrix<f64> {
        let carry = if self.spec.model == ModelKind::Ar {
            self.spec.fixed["rho"]
        } else {
            0.0
        };
        DMatrix::from_fn(sites.len(), setup.terms.len(), |row, column| {
            let ((place, step), term) = (sites[row], &setup.terms[column]);
            let (segment, age) = Self::segment(step);
            let plain = |step: usize| match term.name.as_str() {
                "intercept" => 1.0,
                "beta_altitude" => self.altitudes[place] - term.centre(),
                "beta_wind" => self.wind((place, step)) - term.centre(),
                name => f64::from(
                    name[8..].starts_with(["mo", "tu", "we", "th", "fr", "sa", "su"][step % 7]),
                ),
            };
            match term.name.strip_prefix("start_mean_") {
                Some(number) => carry.powi(age) * f64::from(number == segment.to_string()),
                None => (0..age)
                    .map(|lag| carry.powi(lag) * plain(step - lag as usize))
                    .sum(),
            }
        })
    }

    /// The prior mean at some sites and their covariance with others, coefficients included and noise left out.
    fn prior(
        &self,
        setup: &Setup,
        rows: &[Site],
        columns: &[Site],
    ) -> (DVector<f64>, DMatrix<f64>) {
        let [left, right] =
            [rows, columns].map(|sites| self.design(setup, sites) * setup.prior.root());
        let mean = self.design(setup, rows) * DVector::from_column_slice(&setup.prior.mean);
        (
            mean,
            self.covariances(rows, columns) + left * right.transpose(),
        )
    }

    /// The observed sites, their readings less the prior mean, and their covariance.
    fn observed(&self, setup: &Setup, data: &Dataset) -> (Vec<Site>, DVector<f64>, DMatrix<f64>) {
        let seen = (0..data.values.len()).filter(|&cell| !data.values[cell].is_nan());
        let sites: Vec<Site> = seen
            .map(|cell| (cell % STATIONS, cell / STATIONS))
            .collect();
        let (mean, mut covariance) = self.prior(setup, &sites, &sites);
        for (row, &(station, _)) in sites.iter().enumerate() {
            covariance[(row, row)] +=
                self.spec.fixed["nugget"] * noise_ratio(setup, &data.stations[station].id);
        }
        (
            sites,
            DVector::from_vec(data.readings().collect()) - mean,
            covariance,
        )
    }

    /// Without the constant in 2π.
    pub fn log_likelihood(&self, setup: &Setup, data: &Dataset) -> f64 {
        let (_, residuals, covariance) = self.observed(setup, data);
        let factor = covariance.cholesky().unwrap();
        -0.5 * (factor.ln_determinant() + residuals.dot(&factor.solve(&residuals)))
    }

    /// The mean and covariance of the noiseless process at some sites, given the readings.
    pub fn conditional(
        &self,
        setup: &Setup,
        data: &Dataset,
        sites: &[Site],
    ) -> (DVector<f64>, DMatrix<f64>) {
        let (observed, residuals, covariance) = self.observed(setup, data);
        let (mean, across) = self.prior(setup, sites, &observed);
        let weights = covariance
            .cholesky()
            .unwrap()
            .solve(&across.transpose())
            .transpose();
        (
            mean + &weights * residuals,
            self.prior(setup, sites, sites).1 - weights * across.transpose(),
        )
    }
}

impl CovariateSource for World {
    fn fill(&self, covariate: usize, cells: &[Cell], out: &mut [f64]) -> Result<(), ModelError> {
        for (cell, out) in cells.iter().zip(out) {
            let site = (cell.place as usize, (cell.step - FIRST) as usize);
            *out = if covariate == 0 {
                self.altitudes[site.0]
            } else {
                self.wind(site)
            };
        }
        Ok(())
    }
}

pub fn cells(sites: &[Site]) -> Vec<Cell> {
    sites
        .iter()
        .map(|&(place, step)| Cell {
            place: place as u32,
            step: FIRST + step as i64,
        })
        .collect()
}

pub fn noise_ratio(setup: &Setup, station: &str) -> f64 {
    setup.noise_ratios.get(station).copied().unwrap_or(1.0)
}

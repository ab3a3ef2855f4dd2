//! Covariance parameters: their ranges, priors, and the unbounded coordinates in which they are sampled.

use std::collections::BTreeMap;

use crate::models::ModelError;
use crate::models::prior::Prior;
use crate::models::spec::ModelSpec;

/// Every covariance parameter's value, by name.
pub type Values = BTreeMap<String, f64>;

/// What default priors are scaled to.
pub struct Scales {
    /// Of the transformed readings.
    pub variance: f64,
    /// The longest distance between stations.
    pub extent_km: f64,
    /// Each static covariate's name and standard deviation.
    pub statics: Vec<(String, f64)>,
    pub segments: usize,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    /// The open interval of valid values.
    bounds: (f64, f64),
    /// The default prior is normal in the coordinate, with this mean and standard deviation.
    default: (f64, f64),
    prior: Option<Prior>,
    pub fixed: Option<f64>,
    /// Pinning it at zero removes its term.
    optional: bool,
    /// A variance that can stand in for this one.
    rival: Option<&'static str>,
    /// Where the second search for a mode starts it, if not where the first does.
    second_start: Option<f64>,
}

impl Parameter {
    fn new(name: &str, bounds: (f64, f64), default: (f64, f64)) -> Self {
        Self {
            name: name.to_owned(),
            bounds,
            default,
            prior: None,
            fixed: None,
            optional: false,
            rival: None,
            second_start: None,
        }
    }

    /// Log-normal by default.
    pub fn positive(name: &str, median: f64, log_sd: f64) -> Self {
        Self::new(name, (0.0, f64::INFINITY), (median.ln(), log_sd))
    }

    /// Logit-normal by default.
    pub fn between(name: &str, bounds: (f64, f64), median: f64, logit_sd: f64) -> Self {
        Self::new(
            name,
            bounds,
            (((median - bounds.0) / (bounds.1 - median)).ln(), logit_sd),
        )
    }

    /// Normal around zero by default.
    pub fn real(name: &str, sd: f64) -> Self {
        Self::new(name, (f64::NEG_INFINITY, f64::INFINITY), (0.0, sd))
    }

    /// A variance whose prior median is a share of the readings'.
    pub fn variance(name: &str, share: f64, scales: &Scales) -> Self {
        Self::positive(name, share * scales.variance, 2.0)
    }

    /// `variance`, `range_km` and `nugget`, for a field with this prior share of the readings' variance.
    pub fn field_and_nugget(share: f64, scales: &Scales) -> Vec<Self> {
        let range = Self::positive("range_km", 0.5 * scales.extent_km, 1.5);
        vec![
            Self::variance("variance", share, scales),
            range,
            Self::variance("nugget", 0.1, scales),
        ]
    }

    pub fn rho() -> Self {
        Self::between("rho", (-1.0, 1.0), 0.4, 2.0)
    }

    pub fn optional(self) -> Self {
        Self {
            optional: true,
            ..self
        }
    }

    /// The data often pin down the sum of two variances far better than either, so such a pair is
    /// sampled as its sum and its ratio.
    pub fn trading_with(self, rival: &'static str) -> Self {
        Self {
            rival: Some(rival),
            ..self
        }
    }

    /// Its rough value under another explanation of the same data, where a second mode may lie.
    pub fn or_near(self, value: f64) -> Self {
        Self {
            second_start: Some(value),
            ..self
        }
    }

    /// Takes the user's pinned value or prior, if there is one.
    pub fn customise(&mut self, spec: &ModelSpec) -> Result<(), ModelError> {
        let (name, (lower, upper)) = (&self.name, self.bounds);
        let valid = match upper.is_finite() {
            true => format!("strictly between {lower} and {upper}"),
            false if self.optional => format!("at least {lower}"),
            false => format!("above {lower}"),
        };
        self.fixed = spec.fixed.get(name).copied();
        if let Some(value) = self
            .fixed
            .filter(|&value| !(value > lower && value < upper || self.optional && value == lower))
        {
            return Err(ModelError::Invalid(format!(
                "fixed.{name} is {value}, but must be {valid}"
            )));
        }
        let Some(prior) = spec.priors.get(name) else {
            return Ok(());
        };
        let (from, to) = prior.support();
        let typical = self.value(self.default.0);
        self.bounds = (lower.max(from), upper.min(to));
        if self.bounds.0 >= self.bounds.1 {
            return Err(ModelError::Invalid(format!(
                "priors.{name} allows only {from} to {to}, but {name} must be {valid}"
            )));
        }
        // The search for the mode starts here.
        let starts = [typical, prior.centre()].map(|value| self.coordinate(value));
        self.default.0 = starts
            .into_iter()
            .find(|start| start.is_finite())
            .unwrap_or(0.0);
        self.prior = Some(*prior);
        Ok(())
    }

    pub fn value(&self, coordinate: f64) -> f64 {
        self.value_and_log_slope(coordinate).0
    }

    fn value_and_log_slope(&self, coordinate: f64) -> (f64, f64) {
        let (lower, upper) = self.bounds;
        if upper.is_finite() {
            let share = 1.0 / (1.0 + (-coordinate).exp());
            (
                lower + (upper - lower) * share,
                (share * (1.0 - share)).ln(),
            )
        } else if lower.is_finite() {
            (lower + coordinate.exp(), coordinate)
        } else {
            (coordinate, 0.0)
        }
    }

    fn coordinate(&self, value: f64) -> f64 {
        match self.bounds {
            (lower, upper) if upper.is_finite() => ((value - lower) / (upper - value)).ln(),
            (lower, _) if lower.is_finite() => (value - lower).ln(),
            _ => value,
        }
    }

    /// The prior density of the coordinate, up to a constant.
    pub fn log_prior(&self, coordinate: f64) -> f64 {
        match &self.prior {
            None => -0.5 * ((coordinate - self.default.0) / self.default.1).powi(2),
            Some(prior) => {
                let (value, log_slope) = self.value_and_log_slope(coordinate);
                prior.log_density(value) + log_slope
            }
        }
    }
}

/// The name of a parameter that each segment has, numbered from 1 if there are several.
pub fn per_segment(stem: &str, segment: usize, segments: usize) -> String {
    if segments > 1 {
        format!("{stem}_{}", segment + 1)
    } else {
        stem.to_owned()
    }
}

/// The variance of each segment's start, beside the parameters of the field itself.
pub fn start_variances(scales: &Scales) -> impl Iterator<Item = Parameter> {
    let name = |segment| per_segment("start_variance", segment, scales.segments);
    (0..scales.segments)
        .map(move |segment| Parameter::variance(&name(segment), 0.5, scales).optional())
}

/// Each segment's start variance as a multiple of the innovations' variance.
pub fn relative_starts(values: &Values) -> impl Iterator<Item = f64> {
    let segments = values
        .keys()
        .filter(|name| name.starts_with("start_variance"))
        .count();
    (0..segments).map(move |segment| {
        values[&per_segment("start_variance", segment, segments)] / values["variance"]
    })
}

/// A model's parameters, and the coordinates of the free ones.
#[derive(Clone, Debug)]
pub struct Parameters {
    pub free: Vec<Parameter>,
    /// Coefficients included.
    pub fixed: Values,
    /// Free variances whose coordinates are the log of their sum and the log of the second over the first.
    pairs: Vec<(usize, usize)>,
}

impl Parameters {
    pub fn new(all: Vec<Parameter>, fixed: Values) -> Self {
        let free: Vec<Parameter> = all
            .into_iter()
            .filter(|parameter| parameter.fixed.is_none())
            .collect();
        let pair = |(second, parameter): (usize, &Parameter)| {
            let first = free
                .iter()
                .position(|other| Some(other.name.as_str()) == parameter.rival)?;
            [first, second]
                .iter()
                .all(|&index| free[index].bounds == (0.0, f64::INFINITY))
                .then_some((first, second))
        };
        Self {
            pairs: free.iter().enumerate().filter_map(pair).collect(),
            free,
            fixed,
        }
    }

    /// Where the search for the mode begins.
    pub fn start(&self) -> Vec<f64> {
        self.paired(
            self.free
                .iter()
                .map(|parameter| parameter.default.0)
                .collect(),
        )
    }

    /// Where the search for a second mode begins, if the model may have one.
    pub fn second_start(&self) -> Option<Vec<f64>> {
        let start = |parameter: &Parameter| {
            let second = parameter
                .second_start
                .map(|value| parameter.coordinate(value));
            second
                .filter(|second| second.is_finite())
                .unwrap_or(parameter.default.0)
        };
        Some(self.paired(self.free.iter().map(start).collect()))
            .filter(|second| *second != self.start())
    }

    fn paired(&self, mut point: Vec<f64>) -> Vec<f64> {
        for &(first, second) in &self.pairs {
            point[second] -= point[first];
            point[first] += point[second].exp().ln_1p();
        }
        point
    }

    /// Each free parameter with its own coordinate. Undoing the pairs has a Jacobian of one.
    fn coordinates(&self, point: &[f64]) -> impl Iterator<Item = (&Parameter, f64)> {
        let mut own = point.to_vec();
        for &(first, second) in &self.pairs {
            own[first] -= own[second].exp().ln_1p();
            own[second] += own[first];
        }
        self.free.iter().zip(own)
    }

    pub fn free_values(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        self.coordinates(point)
            .map(|(parameter, at)| parameter.value(at))
    }

    pub fn values(&self, point: &[f64]) -> Values {
        let free = self
            .free
            .iter()
            .map(|parameter| parameter.name.clone())
            .zip(self.free_values(point));
        self.fixed.clone().into_iter().chain(free).collect()
    }

    pub fn log_prior(&self, point: &[f64]) -> f64 {
        self.coordinates(point)
            .map(|(parameter, at)| parameter.log_prior(at))
            .sum()
    }
}

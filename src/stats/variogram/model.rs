//! Families of space-time covariance that are valid for all parameters within their bounds.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::stats::vector::{dispatch, exp, ln};

const LARGEST: f64 = 1e15;
const SHORTEST_RANGE: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = VariogramFamily)]
pub enum Family {
    ProductSum,
    SumMetric,
    Gneiting,
    Separable,
}

/// A covariance at a distance of h km and a lag of u steps.
///
/// With S = h / `range_km` and T = u / `range_steps`, it is the two nuggets and
/// - `separable`: `variance` · exp(−S − T);
/// - `product_sum`: that, + `space_variance` · exp(−S) + `time_variance` · exp(−T);
/// - `sum_metric`: `variance` · exp(−√(S² + T²)) + `space_variance` · exp(−h / `space_range_km`)
///   + `time_variance` · exp(−u / `time_range_steps`);
/// - `gneiting`: `variance` · (1 + T)^−1.5 · exp(−S / (1 + T)^(`interaction` / 2)).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = VariogramModel)]
pub struct Model {
    pub family: Family,
    /// The variance that a reading shares with no other.
    #[serde(default)]
    pub nugget: f64,
    /// The variance that a site's readings share only with each other.
    #[serde(default)]
    pub site_nugget: f64,
    pub variance: f64,
    pub range_km: f64,
    pub range_steps: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub space_variance: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_variance: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub space_range_km: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_range_steps: Option<f64>,
    /// From 0, which is separable, to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interaction: Option<f64>,
}

impl Model {
    /// Without nuggets.
    pub fn separable(variance: f64, range_km: f64, range_steps: f64) -> Self {
        Self {
            family: Family::Separable,
            nugget: 0.0,
            site_nugget: 0.0,
            variance,
            range_km,
            range_steps,
            space_variance: None,
            time_variance: None,
            space_range_km: None,
            time_range_steps: None,
            interaction: None,
        }
    }

    /// Names the first parameter that is missing, out of bounds or foreign to the family.
    pub fn check(&self) -> Result<(), String> {
        let metric = self.family == Family::SumMetric;
        let sum = metric || self.family == Family::ProductSum;
        let gneiting = self.family == Family::Gneiting;
        let (variance, range) = ((0.0, LARGEST), (SHORTEST_RANGE, LARGEST));
        for (name, value, wanted, (least, most)) in [
            ("nugget", Some(self.nugget), true, variance),
            ("site_nugget", Some(self.site_nugget), true, variance),
            ("variance", Some(self.variance), true, variance),
            ("range_km", Some(self.range_km), true, range),
            ("range_steps", Some(self.range_steps), true, range),
            ("space_variance", self.space_variance, sum, variance),
            ("time_variance", self.time_variance, sum, variance),
            ("space_range_km", self.space_range_km, metric, range),
            ("time_range_steps", self.time_range_steps, metric, range),
            ("interaction", self.interaction, gneiting, (0.0, 1.0)),
        ] {
            let fault = match value {
                None if wanted => "is missing, but this family needs it".into(),
                Some(_) if !wanted => "is given, but this family does not have it".into(),
                Some(value) if !(least..=most).contains(&value) => {
                    format!("is {value}, but must be from {least} to {most:e}")
                }
                _ => continue,
            };
            return Err(format!("variogram.{name} {fault}"));
        }
        if self.variance + self.nugget <= 1e-9 * self.sill() {
            return Err(
                "variogram.variance and variogram.nugget are both 0 or nearly so, \
                but kriging needs one of them above 0"
                    .into(),
            );
        }
        Ok(())
    }

    /// The variance of one reading.
    pub fn sill(&self) -> f64 {
        let sums = self.space_variance.unwrap_or(0.0) + self.time_variance.unwrap_or(0.0);
        self.variance + sums + self.site_nugget + self.nugget
    }

    /// The distance over which the joint term falls as much as it does in one step.
    pub fn km_per_step(&self) -> f64 {
        match self.family {
            Family::Gneiting => self.range_km * 1.5 * self.range_steps.recip().ln_1p(),
            _ => self.range_km / self.range_steps,
        }
    }

    /// The variogram's value.
    pub fn gamma(&self, km: f64, lag: f64) -> f64 {
        let mut covariance = [0.0];
        self.covariances(&[km], &[lag], &mut covariance);
        self.sill() - covariance[0]
    }

    /// A distance of exactly 0 means the very same site. Lags may have either sign.
    pub fn covariances(&self, km: &[f64], lags: &[f64], out: &mut [f64]) {
        let (per_km, per_step) = (self.range_km.recip(), self.range_steps.recip());
        let joint = self.variance;
        let [space, time, interaction] =
            [self.space_variance, self.time_variance, self.interaction].map(|v| v.unwrap_or(0.0));
        let [space_rate, time_rate] =
            [self.space_range_km, self.time_range_steps].map(|v| v.map_or(0.0, f64::recip));
        match self.family {
            Family::Separable => self.fill(
                (km, lags, out),
                #[inline(always)]
                move |h, u| joint * exp(-h * per_km - u * per_step),
            ),
            Family::ProductSum => self.fill(
                (km, lags, out),
                #[inline(always)]
                move |h, u| {
                    let (in_space, in_time) = (exp(-h * per_km), exp(-u * per_step));
                    (joint * in_time + space) * in_space + time * in_time
                },
            ),
            Family::SumMetric => self.fill(
                (km, lags, out),
                #[inline(always)]
                move |h, u| {
                    let (s, t) = (h * per_km, u * per_step);
                    joint * exp(-(s * s + t * t).sqrt())
                        + space * exp(-h * space_rate)
                        + time * exp(-u * time_rate)
                },
            ),
            // The power 1.5 is half the dimension of the space in which chords are measured.
            Family::Gneiting => self.fill(
                (km, lags, out),
                #[inline(always)]
                move |h, u| {
                    let age = ln(1.0 + u * per_step);
                    joint * exp(-1.5 * age - h * per_km * exp(-0.5 * interaction * age))
                },
            ),
        }
    }

    #[inline(always)]
    fn fill(
        &self,
        (km, lags, out): (&[f64], &[f64], &mut [f64]),
        continuous: impl Fn(f64, f64) -> f64,
    ) {
        let (site, both) = (self.site_nugget, self.site_nugget + self.nugget);
        let (km, lags) = (&km[..out.len()], &lags[..out.len()]);
        dispatch(
            #[inline(always)]
            move || {
                for ((out, &h), &u) in out.iter_mut().zip(km).zip(lags) {
                    let own = if u == 0.0 { both } else { site };
                    *out = continuous(h, u.abs()) + if h == 0.0 { own } else { 0.0 };
                }
            },
        );
    }
}

//! Where the knots of a predictive process go.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ModelError;
use crate::stats::sphere::{Position, chord};

/// How many knots to place, or their positions as `[lon, lat]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(
    untagged,
    expecting = "knots must be a count or a list of [lon, lat] pairs"
)]
pub enum Knots {
    Count(usize),
    At(Vec<[f64; 2]>),
}

/// The knots asked for. Without a request there is one for every other site.
pub fn place(knots: Option<&Knots>, stations: &[Position]) -> Result<Vec<Position>, ModelError> {
    let sites = distinct(stations);
    let count = match knots {
        None => sites.len().div_ceil(2),
        Some(Knots::Count(count)) => *count,
        Some(Knots::At(positions)) => positions.len(),
    };
    let invalid = |cause| Err(ModelError::Invalid(format!("knots: {cause}")));
    if !(1..=sites.len()).contains(&count) {
        return invalid(format!(
            "there are {count}, but must be from 1 to the number of sites, {}",
            sites.len()
        ));
    }
    let Some(Knots::At(pairs)) = knots else {
        return Ok(fill_space(&sites, count));
    };
    if let Some([lon, lat]) = pairs
        .iter()
        .find(|[lon, lat]| !(lon.abs() <= 180.0 && lat.abs() <= 90.0))
    {
        return invalid(format!(
            "[{lon}, {lat}] is not a lon within ±180 and a lat within ±90"
        ));
    }
    let positions: Vec<Position> = pairs
        .iter()
        .map(|&[lon, lat]| Position { lon, lat })
        .collect();
    if distinct(&positions).len() < count {
        return invalid("two are at the same position".into());
    }
    Ok(positions)
}

/// One of each set of positions that lie within a metre of each other.
pub fn distinct(positions: &[Position]) -> Vec<[f64; 3]> {
    let mut sites: Vec<[f64; 3]> = Vec::new();
    for point in positions.iter().map(|position| position.cartesian()) {
        if sites.iter().all(|&site| chord(site, point) > 1e-3) {
            sites.push(point);
        }
    }
    sites
}

/// The centres of a k-means clustering of the sites, started from sites far apart.
fn fill_space(sites: &[[f64; 3]], count: usize) -> Vec<Position> {
    const ROUNDS: usize = 20;
    let nearest = |centres: &[[f64; 3]], site| {
        let distances = centres
            .iter()
            .map(|&centre| chord(centre, site))
            .enumerate();
        distances
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or((0, 0.0))
    };
    let mut centres = vec![sites[0]];
    while centres.len() < count {
        let gaps = sites.iter().map(|&site| (site, nearest(&centres, site).1));
        centres.extend(
            gaps.max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|(site, _)| site),
        );
    }
    for _ in 0..ROUNDS {
        let mut clusters = vec![Vec::new(); count];
        sites
            .iter()
            .for_each(|&site| clusters[nearest(&centres, site).0].push(site));
        for (centre, members) in centres
            .iter_mut()
            .zip(&clusters)
            .filter(|(_, members)| !members.is_empty())
        {
            *centre = [0, 1, 2].map(|axis| {
                members.iter().map(|site| site[axis]).sum::<f64>() / members.len() as f64
            });
        }
    }
    centres.into_iter().map(Position::from_cartesian).collect()
}

//! The area and the people of a zone that are exposed, realisation by realisation.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::events::Events;
use super::summary::{Summary, standard_error};
use super::{Layout, Plan};
use crate::analysis::check_range;
use crate::analysis::region::Region;
use crate::models::ModelError;
use crate::stats::batch::{BATCH, Batch};

const MAX_ZONE_CELLS: usize = 4_000_000;

/// A cell's square kilometres and people.
pub type Weights = [f64; 2];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Zone {
    pub name: String,
    /// Indices among the cells that are simulated.
    pub cells: Vec<usize>,
    pub clipped: bool,
}

/// How much of a zone an event covers, in the continuous field.
#[derive(Serialize, ToSchema)]
#[schema(as = Exposed)]
pub struct Exposure {
    /// That it happens in at least one cell.
    p_anywhere: f64,
    se_anywhere: f64,
    /// That it happens in every cell.
    p_everywhere: f64,
    se_everywhere: f64,
    area_km2: Summary,
    /// Null without a population.
    population: Option<Summary>,
}

/// All the cells as one zone, then the user's zones.
pub fn locate(layout: &Layout, regions: &[(String, Region)]) -> Result<Vec<Zone>, ModelError> {
    let grid = &layout.grid;
    let mut zones = vec![Zone {
        name: "overall".into(),
        cells: (0..layout.inside.len()).collect(),
        clipped: false,
    }];
    let mut total = 0;
    for (index, (name, region)) in regions.iter().enumerate() {
        let on_grid = region.cells(grid)?;
        total += on_grid.len();
        check_range(
            "the number of cells in all zones",
            total as f64,
            0.0..=MAX_ZONE_CELLS as f64,
        )?;
        let cells: Vec<_> = on_grid
            .iter()
            .filter_map(|cell| layout.inside.binary_search(cell).ok())
            .collect();
        if cells.is_empty() {
            return Err(ModelError::Invalid(format!(
                "zones, feature {}: no cell's centre lies within it: use a finer grid, or check bbox and boundary",
                index + 1
            )));
        }
        let ([west, south, east, north], (width, height)) = (region.bbox(), grid.cell_size());
        let off_grid = south < grid.south - height / 2.0
            || north > grid.north + height / 2.0
            || [west, east].iter().any(|lon| {
                (lon - grid.west + width / 2.0).rem_euclid(360.0) > grid.east - grid.west + width
            });
        zones.push(Zone {
            name: name.clone(),
            clipped: off_grid || cells.len() < on_grid.len(),
            cells,
        });
    }
    Ok(zones)
}

impl Zone {
    pub fn total(&self, weights: &[Weights]) -> Weights {
        [0, 1].map(|kind| self.cells.iter().map(|&cell| weights[cell][kind]).sum())
    }

    /// Adds each lane's weighted means to its slot. A mean without any weight stays zero.
    pub fn add_means(&self, weights: &[Weights], values: &[Batch], slots: &mut [[f64; 2]]) {
        let total = self
            .total(weights)
            .map(|total| total.max(f64::MIN_POSITIVE));
        for &cell in &self.cells {
            let share = [0, 1].map(|kind| weights[cell][kind] / total[kind]);
            for (slot, &value) in slots.iter_mut().zip(&values[cell]) {
                slot[0] += share[0] * f64::from(value);
                slot[1] += share[1] * f64::from(value);
            }
        }
    }

    pub fn exposure(&self, plan: &Plan, events: &Events) -> Exposure {
        let realisations = plan.layout.realisations;
        let (mut sums, mut anywhere, mut everywhere) = (Vec::new(), 0, 0);
        for plane in events.planes() {
            let (mut lanes, mut any, mut all) = ([[0.0; 2]; BATCH], 0, u32::MAX);
            for &cell in &self.cells {
                let (mut word, [area, people]) = (plane[cell], plan.weights[cell]);
                (any, all) = (any | word, all & word);
                while word != 0 {
                    let lane = &mut lanes[word.trailing_zeros() as usize];
                    *lane = [lane[0] + area, lane[1] + people];
                    word &= word - 1;
                }
            }
            sums.extend(lanes);
            anywhere += any.count_ones();
            everywhere += all.count_ones();
        }
        let [area_km2, population] = summarise(&sums[..realisations], plan.level);
        let [p_anywhere, p_everywhere] =
            [anywhere, everywhere].map(|count| f64::from(count) / realisations as f64);
        Exposure {
            p_anywhere,
            se_anywhere: standard_error(p_anywhere, realisations),
            p_everywhere,
            se_everywhere: standard_error(p_everywhere, realisations),
            area_km2,
            population: plan.has_population.then_some(population),
        }
    }
}

/// Summarises a figure by area and a figure by population.
pub fn summarise(pairs: &[[f64; 2]], level: f64) -> [Summary; 2] {
    [0, 1].map(|kind| {
        Summary::of(
            &mut pairs.iter().map(|pair| pair[kind]).collect::<Vec<_>>(),
            level,
        )
    })
}

//! Turns one concentration into an index value and a category.

use std::cmp::Ordering;

use super::{Index, Rounding, Scale};

/// Far more than floating-point error, and far less than any instrument resolves.
const SLACK: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rating {
    /// In the scale's unit, after any truncation.
    pub concentration: f64,
    pub value: i64,
    /// Counted from 0.
    pub category: usize,
    /// The band's number plus the share of it below the concentration. It settles ties.
    pub depth: f64,
}

impl Rating {
    pub fn severity(&self, other: &Self) -> Ordering {
        self.value
            .cmp(&other.value)
            .then(self.depth.total_cmp(&other.depth))
    }
}

impl Index {
    /// Takes a concentration in the scale's unit. Nothing if it is below the scale's first band.
    pub fn rate(&self, scale: &Scale, concentration: f64) -> Option<Rating> {
        let concentration = scale.truncate.map_or(concentration, |step| {
            // Dividing gives 9.1 where multiplying by 0.1 gives 9.100000000000001.
            (concentration / step + SLACK).floor() / step.recip()
        });
        if scale.skip > 0 && concentration <= scale.above + SLACK {
            return None;
        }
        let passed = scale
            .ends
            .partition_point(|end| end + SLACK < concentration);
        let at = passed.min(scale.ends.len() - 1);
        let band = scale.skip + at;
        let start = match (band, at) {
            (0, _) => 0.0,
            (_, 0) => scale.above + scale.truncate.unwrap_or(0.0),
            _ => scale.ends[at - 1] + scale.truncate.unwrap_or(0.0),
        };
        let share = ((concentration - start) / (scale.ends[at] - start)).max(0.0);
        let (value, category) = match &self.numbering {
            None => ((scale.skip + passed + 1) as f64, scale.skip + passed),
            Some(numbering) => {
                let below = band.checked_sub(1).map(|before| numbering.ends[before]);
                let gap = f64::from(scale.truncate.is_some());
                let low = below.map_or(0.0, |end| end + gap);
                let continues = numbering.continues && band + 1 == numbering.ends.len();
                let share = if continues { share } else { share.min(1.0) };
                let exact = low + share * (numbering.ends[band] - low);
                let value = match numbering.rounding {
                    Rounding::Nearest => (exact + SLACK).round(),
                    Rounding::Up => (exact - SLACK).ceil(),
                };
                let least = below.map_or(0.0, |end| end + 1.0);
                (value.max(least), band.min(self.categories.len() - 1))
            }
        };
        Some(Rating {
            concentration,
            value: value as i64,
            category,
            depth: band as f64 + share,
        })
    }
}

//! Parts of a data set: some of its stations, or its first steps.

use super::dataset::{Covariate, CovariateValues, Dataset};

impl Dataset {
    /// The stations at these ascending indices, over the first `steps` steps.
    pub fn subset(&self, stations: &[usize], steps: usize) -> Self {
        let pick = |values: &[f64]| -> Vec<f64> {
            (values.chunks(self.stations.len()).take(steps))
                .flat_map(|row| stations.iter().map(|&station| row[station]))
                .collect()
        };
        let covariates = self.covariates.iter().map(|covariate| Covariate {
            name: covariate.name.clone(),
            values: match &covariate.values {
                CovariateValues::Static(values) => CovariateValues::Static(pick(values)),
                CovariateValues::Varying(values) => CovariateValues::Varying(pick(values)),
            },
            // A part is never forecast past the whole's last step.
            ahead: Default::default(),
            surface: covariate.surface.clone(),
            notes: covariate.notes.clone(),
        });
        Self {
            pollutant: self.pollutant.clone(),
            unit: self.unit.clone(),
            calendar: self.calendar.clone(),
            first: self.first,
            steps,
            stations: stations
                .iter()
                .map(|&at| self.stations[at].clone())
                .collect(),
            values: pick(&self.values),
            covariates: covariates.collect(),
        }
    }

    /// A station's readings, each with its step counted from the panel's start.
    pub fn series(&self, station: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let values = self.values[station..].iter().step_by(self.stations.len());
        values
            .copied()
            .enumerate()
            .filter(|(_, value)| !value.is_nan())
    }
}

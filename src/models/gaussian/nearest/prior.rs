//! Simulates the process before any reading, at some stations through all steps, and at places in step with them.

use std::collections::BTreeMap;

use crate::models::gaussian::features::Layer;
use crate::models::gaussian::problem::Problem;
use crate::models::gaussian::process::Placed;
use crate::models::gaussian::residuals::{Path, Residual};
use crate::models::gaussian::spread::Spread;
use crate::models::predictor::Place;
use crate::stats::batch::{self, BATCH, Batch};
use crate::stats::dynamics::Transition;
use crate::stats::geometry::distances;
use crate::stats::linalg::{self, Matrix};
use crate::stats::random::{Stream, fill_normals};
use crate::stats::vecchia::{Neighbourhoods, Vecchia};
use crate::stats::vector::dispatch;

/// Relative to a field's variance, so that places may coincide.
const PRECISION: f64 = 1e-8;

/// The fields over one set of points, of which the stations come first.
pub struct Prior<'a> {
    problem: &'a Problem,
    placed: &'a Placed,
    /// Indices in the data set.
    stations: &'a [usize],
    /// The same, as places whose own terms are drawn.
    sites: Vec<Place>,
    noise_sds: Vec<f32>,
    /// Standard normals that move through time, and what turns them into a field.
    fields: Vec<(Residual<'a>, Vecchia<'a>)>,
    own: Vec<Residual<'a>>,
}

/// The stations at one step.
pub struct Snapshot {
    fields: Vec<Vec<Batch>>,
    /// Fields and own terms together.
    pub signal: Vec<Batch>,
    pub readings: Vec<Batch>,
}

/// One batch of realisations at the stations or at places.
pub struct Walk<'a> {
    standard: Vec<Path<'a>>,
    pub own: Vec<Path<'a>>,
    pub random: Stream,
}

impl<'a> Prior<'a> {
    /// `points` are stretched.
    pub fn new(
        (problem, placed, scales): (&'a Problem, &'a Placed, &Spread),
        stations: &'a [usize],
        points: &Matrix,
        neighbourhoods: &'a Neighbourhoods,
    ) -> Option<Self> {
        let (mut fields, mut own) = (Vec::new(), Vec::new());
        for (layer, field) in [Layer::Lasting, Layer::Slow, Layer::Fast]
            .into_iter()
            .zip(placed.process.fields())
        {
            let covariance = |set: &[u32]| {
                let points = linalg::rows(
                    points,
                    &set.iter().map(|&point| point as usize).collect::<Vec<_>>(),
                );
                placed.covariances(&field, &distances(&points, points.as_ref()), set.len())
            };
            if field.variance > 0.0 {
                let vecchia = Vecchia::new(neighbourhoods, PRECISION * field.variance, covariance)?;
                fields.push((Residual::independent(layer, 1.0), vecchia));
            }
            own.extend(
                (field.site_variance > 0.0)
                    .then(|| Residual::independent(layer, field.site_variance)),
            );
        }
        let site = |&station: &usize| Place {
            position: problem.data.stations[station].position,
            station: None,
        };
        Some(Self {
            sites: stations.iter().map(site).collect(),
            noise_sds: stations
                .iter()
                .map(|&station| scales.noise(Some(station)).sqrt() as f32)
                .collect(),
            problem,
            placed,
            stations,
            fields,
            own,
        })
    }

    pub fn walk(&self, places: &[Place], mut random: Stream) -> Walk<'_> {
        let order = self.placed.process.dynamics().order();
        let mut start = |residual| Path::new(residual, places, order, &mut random);
        let standard = self
            .fields
            .iter()
            .map(|(residual, _)| start(residual))
            .collect();
        Walk {
            own: self.own.iter().map(start).collect(),
            standard,
            random,
        }
    }

    /// The stations at step 0, 1 and so on. The same stream gives the same snapshots.
    pub fn snapshots(&self, random: Stream) -> impl Iterator<Item = Snapshot> {
        let (mut walk, count) = (self.walk(&self.sites, random), self.sites.len());
        let dynamics = self.placed.process.dynamics();
        (0..).map(move |step| {
            let (mut signal, mut readings) = (vec![[0.0; BATCH]; count], vec![[0.0; BATCH]; count]);
            walk.advance(
                dynamics.transition(step, &self.problem.segments),
                &self.sites,
                &mut readings,
            );
            let colour = |((_, vecchia), path): (&(_, Vecchia), &Path)| {
                let mut field = path.now.clone();
                vecchia.colour(&mut field, 0..count);
                field
            };
            let fields: Vec<_> = self.fields.iter().zip(&walk.standard).map(colour).collect();
            for part in fields.iter().chain(walk.own.iter().map(|path| &path.now)) {
                batch::add(&mut signal, part);
            }
            fill_normals(&mut walk.random, readings.as_flattened_mut());
            dispatch(
                #[inline(always)]
                || {
                    for ((reading, signal), &sd) in
                        readings.iter_mut().zip(&signal).zip(&self.noise_sds)
                    {
                        *reading = batch::add_scaled(*signal, sd, reading);
                    }
                },
            );
            Snapshot {
                fields,
                signal,
                readings,
            }
        })
    }

    /// Each station's mean over the steps at which it really has a reading.
    pub fn means(&self, random: Stream) -> Vec<Batch> {
        let (panel, counts) = (&self.problem.panel, self.problem.reading_counts());
        let mut means = vec![[0.0; BATCH]; self.stations.len()];
        let steps = if self.placed.process.lasting.is_some() {
            panel.ncols()
        } else {
            0
        };
        for (step, snapshot) in (0..steps).zip(self.snapshots(random)) {
            for ((mean, reading), &station) in
                means.iter_mut().zip(&snapshot.readings).zip(self.stations)
            {
                if !panel[(station, step)].is_nan() {
                    *mean = batch::add_scaled(*mean, (counts[station] as f32).recip(), reading);
                }
            }
        }
        means
    }

    /// The sum of the fields at the walk's places, given the stations. `scratch` has a batch for every point.
    pub fn at_places(
        &self,
        walk: &Walk,
        stations: &Snapshot,
        scratch: &mut [Batch],
        sums: &mut [Batch],
    ) {
        let count = self.sites.len();
        sums.fill([0.0; BATCH]);
        for (((_, vecchia), path), known) in
            self.fields.iter().zip(&walk.standard).zip(&stations.fields)
        {
            scratch[..count].copy_from_slice(known);
            scratch[count..].copy_from_slice(&path.now);
            vecchia.colour(scratch, count..scratch.len());
            batch::add(sums, &scratch[count..]);
        }
    }
}

impl Walk<'_> {
    pub fn advance(&mut self, transition: Transition, places: &[Place], scratch: &mut [Batch]) {
        for path in self.standard.iter_mut().chain(&mut self.own) {
            path.advance(transition, places, &mut self.random, scratch);
        }
    }
}

/// The snapshots around a step that only moves forward.
pub struct Window<Snapshots> {
    upcoming: std::iter::Enumerate<Snapshots>,
    pub held: BTreeMap<usize, Snapshot>,
}

impl<Snapshots: Iterator<Item = Snapshot>> Window<Snapshots> {
    pub fn new(snapshots: Snapshots) -> Self {
        Self {
            upcoming: snapshots.enumerate(),
            held: BTreeMap::new(),
        }
    }

    /// Holds the steps up to `last` that are wanted.
    pub fn move_to(&mut self, last: usize, is_wanted: impl Fn(usize) -> bool) {
        while self
            .held
            .last_key_value()
            .is_none_or(|(&step, _)| step < last)
        {
            self.held.retain(|&step, _| is_wanted(step));
            self.held.extend(self.upcoming.next());
        }
    }
}

//! The state at any step given all the readings, from checkpoints of the forward and backward passes.
//!
//! Keeping every step's covariance would take gigabytes. Checkpoints bound the memory, and a step
//! then costs only the stretch between two of them.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use rand::RngExt;

use super::kalman::{Belief, Ensemble, StateSpace, Update};
use super::linalg::{self, Matrix, add_product, product};
use super::random::{Stream, normals};

const CHECKPOINT_BYTES: usize = 16 << 20;

/// What later readings say about a filtered state (Bryson and Frazier's adjoints).
#[derive(Clone)]
struct Hindsight {
    scores: Matrix,
    /// Not followed for ensembles of draws, which need no variances.
    information: Option<Matrix>,
}

/// How far a step's readings were from what was expected of them.
#[derive(Clone, Copy, Debug)]
pub struct Surprise {
    pub readings: usize,
    pub chi_squared: f64,
}

pub struct Smoother {
    pub space: Arc<StateSpace>,
    ensemble: Ensemble<'static>,
    stretch: usize,
    /// The belief before each stretch, and after the last.
    beliefs: Vec<Arc<Belief>>,
    /// The hindsight at each stretch's last step, once a backward pass has come by.
    hindsights: Vec<OnceLock<Hindsight>>,
    pub surprises: Vec<Surprise>,
}

pub struct Posterior<'a> {
    filtered: &'a Belief,
    hindsight: Option<&'a Hindsight>,
}

impl Posterior<'_> {
    /// Whether it knows nothing of its own step's readings.
    pub fn is_forecast(&self) -> bool {
        self.hindsight.is_none()
    }

    /// The leading `columns` entries of each member's state.
    pub fn members(&self, columns: usize) -> Matrix {
        let mut members = self.filtered.members.subcols(0, columns).to_owned();
        if let Some(hindsight) = self.hindsight {
            add_product(
                members.as_mut(),
                1.0,
                hindsight.scores.as_ref(),
                self.filtered.covariance.subcols(0, columns),
            );
        }
        members
    }

    /// The covariance of some linear functions (rows) of the state's leading entries.
    pub fn covariance(&self, loadings: &Matrix) -> Matrix {
        let columns = loadings.ncols();
        let shared = product(
            self.filtered.covariance.subcols(0, columns),
            loadings.transpose(),
        );
        let mut covariance = product(loadings.as_ref(), shared.subrows(0, columns));
        if let Some(information) = self
            .hindsight
            .and_then(|hindsight| hindsight.information.as_ref())
        {
            let informed = product(information.as_ref(), shared.as_ref());
            add_product(
                covariance.as_mut(),
                -1.0,
                shared.transpose(),
                informed.as_ref(),
            );
        }
        covariance
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a covariance matrix is not positive definite")]
pub struct Singular;

impl Smoother {
    /// Runs the forward pass.
    pub fn new(space: Arc<StateSpace>) -> Result<Self, Singular> {
        let steps = space.steps();
        let affordable = (CHECKPOINT_BYTES / (16 * space.size().pow(2))).max(steps.isqrt());
        let stretch = steps.div_ceil(affordable).max(4);
        let beliefs = vec![Arc::new(space.initial(1))];
        Self::run(space, Ensemble::Mean, stretch, beliefs, Vec::new(), steps)
    }

    /// For the same model on a panel whose first `unchanged` steps are this one's.
    pub fn resume(&self, space: Arc<StateSpace>, unchanged: usize) -> Result<Self, Singular> {
        let steps = space.steps();
        let kept = unchanged.min(steps - 1) / self.stretch;
        let surprises = self.surprises[..kept * self.stretch].to_vec();
        Self::run(
            space,
            self.ensemble,
            self.stretch,
            self.beliefs[..=kept].to_vec(),
            surprises,
            steps,
        )
    }

    /// A smoother of the mean and `count` posterior draws, valid only within `steps`, whose cost does not depend on the rest of the panel.
    pub fn draws(
        &self,
        steps: RangeInclusive<usize>,
        count: usize,
        random: &mut Stream,
    ) -> Result<Self, Singular> {
        let (length, stretches) = (self.space.steps(), self.hindsights.len());
        let first = if *steps.start() < length {
            steps.start() / self.stretch
        } else {
            stretches
        };
        let last = (steps.end() / self.stretch).min(stretches - 1);
        let Belief {
            members: mean,
            covariance,
        } = &*self.beliefs[first];
        let mut members = Matrix::from_fn(count + 1, mean.ncols(), |_, entry| mean[(0, entry)]);
        add_noise(members.subrows_mut(1, count), covariance, random)?;
        let mut beliefs = self.beliefs[..first].to_vec();
        beliefs.push(Arc::new(Belief {
            members,
            covariance: covariance.clone(),
        }));
        let [from, until] = [first, last + 1].map(|stretch| length.min(stretch * self.stretch));
        let ensemble = Ensemble::Draws {
            seed: random.random(),
        };
        let draws = Self::run(
            Arc::clone(&self.space),
            ensemble,
            self.stretch,
            beliefs,
            self.surprises[..from].to_vec(),
            until,
        )?;

        self.prepare(last)?;
        if let Some(Hindsight {
            scores: mean,
            information: Some(information),
        }) = self.hindsights[last].get()
        {
            // The scores that each member would get from the later readings, were those perturbed like the window's.
            let Belief {
                members,
                covariance,
            } = &*draws.beliefs[last + 1];
            let departures = Matrix::from_fn(count + 1, mean.ncols(), |member, entry| {
                members[(member, entry)] - members[(0, entry)]
            });
            let mut scores = Matrix::from_fn(count + 1, mean.ncols(), |_, entry| mean[(0, entry)]);
            add_product(
                scores.as_mut(),
                -1.0,
                departures.as_ref(),
                information.as_ref(),
            );
            let (mut noise, shared) = (
                information.clone(),
                product(covariance.as_ref(), information.as_ref()),
            );
            add_product(noise.as_mut(), -1.0, information.as_ref(), shared.as_ref());
            add_noise(scores.subrows_mut(1, count), &noise, random)?;
            draws.hindsights[last].get_or_init(|| Hindsight {
                scores,
                information: None,
            });
        }
        Ok(draws)
    }

    /// Brings the backward pass down to a step, which a later request would otherwise wait for.
    pub fn look_back_to(&self, step: usize) -> Result<(), Singular> {
        self.prepare((step / self.stretch).min(self.hindsights.len() - 1))
    }

    /// Continues the forward pass from the last of the beliefs, up to the step `until`.
    fn run(
        space: Arc<StateSpace>,
        ensemble: Ensemble<'static>,
        stretch: usize,
        mut beliefs: Vec<Arc<Belief>>,
        mut surprises: Vec<Surprise>,
        until: usize,
    ) -> Result<Self, Singular> {
        let mut belief = Arc::unwrap_or_clone(beliefs.pop().expect("there is an initial belief"));
        for step in surprises.len()..until {
            if step % stretch == 0 {
                beliefs.push(Arc::new(belief.clone()));
            }
            let Update {
                observed,
                innovations,
                ..
            } = filter(&space, &mut belief, step, ensemble)?;
            surprises.push(Surprise {
                readings: observed.len(),
                chi_squared: innovations.row(0).squared_norm_l2(),
            });
        }
        let hindsights = beliefs.iter().map(|_| OnceLock::new()).collect();
        beliefs.push(Arc::new(belief));
        Ok(Self {
            space,
            ensemble,
            stretch,
            beliefs,
            hindsights,
            surprises,
        })
    }

    /// Shows the posterior at each of some ascending steps, in no promised order. Steps past the
    /// panel are forecasts.
    pub fn visit<E: From<Singular>>(
        &self,
        steps: &[usize],
        mut show: impl FnMut(usize, &Posterior) -> Result<(), E>,
    ) -> Result<(), E> {
        let (past, future) =
            steps.split_at(steps.partition_point(|&step| step < self.space.steps()));
        self.visit_forecasts(future, 1, |index, posterior| {
            show(past.len() + index, posterior)
        })?;
        let mut unseen = past.len();
        while unseen > 0 {
            let stretch = past[unseen - 1] / self.stretch;
            let first = past.partition_point(|&step| step < stretch * self.stretch);
            self.prepare(stretch)?;
            self.sweep(stretch, &past[first..unseen], &mut |index, posterior| {
                show(first + index, posterior)
            })?;
            unseen = first;
        }
        Ok(())
    }

    /// Shows what was expected at each of some ascending steps from the readings up to `lead` steps before it.
    pub fn visit_forecasts<E: From<Singular>>(
        &self,
        steps: &[usize],
        lead: usize,
        mut show: impl FnMut(usize, &Posterior) -> Result<(), E>,
    ) -> Result<(), E> {
        // Each belief is paired with the step that it would move into next.
        let (mut filtered, mut ahead) = (None::<(usize, Belief)>, None);
        for (index, &step) in steps.iter().enumerate() {
            let known = (step + 1)
                .saturating_sub(lead.max(1))
                .min(self.space.steps());
            let checkpoint = if known == self.space.steps() {
                self.hindsights.len()
            } else {
                known / self.stretch
            };
            let start = known.min(checkpoint * self.stretch);
            filtered.take_if(|(next, _)| *next < start);
            let (next, belief) =
                filtered.get_or_insert_with(|| (start, Belief::clone(&self.beliefs[checkpoint])));
            for step in std::mem::replace(next, known)..known {
                filter(&self.space, belief, step, self.ensemble)?;
            }
            ahead.take_if(|(origin, _, _)| *origin != known);
            let (_, next, belief) = ahead.get_or_insert_with(|| (known, known, belief.clone()));
            (std::mem::replace(next, step + 1)..=step)
                .for_each(|step| self.space.advance(belief, step, self.ensemble));
            show(
                index,
                &Posterior {
                    filtered: belief,
                    hindsight: None,
                },
            )?;
        }
        Ok(())
    }

    /// Brings the backward pass down to the end of a stretch.
    fn prepare(&self, stretch: usize) -> Result<(), Singular> {
        let last = self.hindsights.len() - 1;
        let known = (stretch..last)
            .find(|&later| self.hindsights[later].get().is_some())
            .unwrap_or(last);
        (stretch + 1..=known)
            .rev()
            .try_for_each(|later| self.sweep(later, &[], &mut |_, _| Ok(())))
    }

    /// Shows each reading's station, its entry in the precision's product with the panel, and its own precision.
    pub fn visit_pulls(&self, mut show: impl FnMut(usize, f64, f64)) -> Result<(), Singular> {
        let mut hindsight = self.last_hindsight();
        for stretch in (0..self.hindsights.len()).rev() {
            for update in self.refilter(stretch, &[])?.0.iter().rev() {
                let (pulls, weights) = self.step_back(&mut hindsight, update);
                let weights = weights.ok_or(Singular)?;
                for (column, &station) in update.observed.iter().enumerate() {
                    let precision = update.whitener.col(column).transpose() * weights.col(column);
                    show(station, pulls[(0, column)], precision);
                }
            }
        }
        Ok(())
    }

    /// A stretch's updates, and the beliefs at some ascending steps within it.
    fn refilter(
        &self,
        stretch: usize,
        steps: &[usize],
    ) -> Result<(Vec<Update>, Vec<Belief>), Singular> {
        let start = stretch * self.stretch;
        let mut belief = Belief::clone(&self.beliefs[stretch]);
        let (mut updates, mut kept) = (Vec::new(), Vec::new());
        for step in start..(start + self.stretch).min(self.space.steps()) {
            updates.push(filter(&self.space, &mut belief, step, self.ensemble)?);
            if steps.get(kept.len()) == Some(&step) {
                kept.push(belief.clone());
            }
        }
        Ok((updates, kept))
    }

    /// Where no readings follow.
    fn last_hindsight(&self) -> Hindsight {
        let (members, size) = self.beliefs[self.hindsights.len()].members.shape();
        Hindsight {
            scores: Matrix::zeros(members, size),
            information: matches!(self.ensemble, Ensemble::Mean).then(|| Matrix::zeros(size, size)),
        }
    }

    /// Filters one stretch again and goes back through it.
    fn sweep<E: From<Singular>>(
        &self,
        stretch: usize,
        steps: &[usize],
        show: &mut dyn FnMut(usize, &Posterior) -> Result<(), E>,
    ) -> Result<(), E> {
        let (updates, mut kept) = self.refilter(stretch, steps)?;
        let known = self.hindsights[stretch].get().cloned();
        let mut hindsight = known.unwrap_or_else(|| self.last_hindsight());
        let earlier = stretch
            .checked_sub(1)
            .map(|earlier| &self.hindsights[earlier])
            .filter(|slot| slot.get().is_none());
        for update in updates.iter().rev() {
            let wanted = kept.len();
            if let Some(filtered) = kept.pop_if(|_| steps[wanted - 1] == update.step) {
                show(
                    kept.len(),
                    &Posterior {
                        filtered: &filtered,
                        hindsight: Some(&hindsight),
                    },
                )?;
            }
            if kept.is_empty() && earlier.is_none() {
                return Ok(());
            }
            self.step_back(&mut hindsight, update);
        }
        if let Some(slot) = earlier {
            // Another request may have come first, with the same numbers.
            slot.set(hindsight).ok();
        }
        Ok(())
    }

    /// Gives each member's pulls on the step's readings, and what the whitener's transpose turns into their precision.
    fn step_back(&self, hindsight: &mut Hindsight, update: &Update) -> (Matrix, Option<Matrix>) {
        let Update {
            step,
            observed,
            whitener,
            gain,
            innovations,
        } = update;
        let space = &self.space;
        let mut unexplained = innovations.clone();
        add_product(
            unexplained.as_mut(),
            -1.0,
            hindsight.scores.as_ref(),
            gain.as_ref(),
        );
        let pulls = product(unexplained.as_ref(), whitener.as_ref());
        space.add_read_adjoint(hindsight.scores.as_mut(), pulls.as_ref(), *step, observed);

        let own = hindsight.information.as_mut().map(|information| {
            // N + Z H + (Z H)ᵀ, written as N + 2 Z H and then made symmetric.
            let mut doubled = Matrix::zeros(gain.ncols(), gain.nrows());
            add_product(
                doubled.as_mut(),
                -2.0,
                gain.transpose(),
                information.as_ref(),
            );
            let mut inner = Matrix::identity(gain.ncols(), gain.ncols());
            add_product(inner.as_mut(), -0.5, doubled.as_ref(), gain.as_ref());
            let own = product(inner.as_ref(), whitener.as_ref());
            space.add_read_adjoint(doubled.as_mut(), own.as_ref(), *step, observed);
            let weights = product(doubled.transpose(), whitener.as_ref());
            space.add_read_adjoint(information.as_mut(), weights.as_ref(), *step, observed);
            linalg::symmetrise(information);
            own
        });
        if let Some(slow) = &space.slow {
            let [[a, b], [c, d]] = slow.dynamics.transition(*step, &space.segments).map;
            space.mix_columns(&mut hindsight.scores, [[a, c], [b, d]]);
            if let Some(information) = &mut hindsight.information {
                space.mix_both(information, [[a, c], [b, d]]);
            }
        }
        (pulls, own)
    }

    pub fn memory_bytes(&self) -> usize {
        16 * self.beliefs.len() * self.space.size().pow(2)
    }
}

/// Adds normal noise to each row. Its covariance may be singular, and its entries of very different sizes.
fn add_noise(
    rows: faer::MatMut<f64>,
    covariance: &Matrix,
    random: &mut Stream,
) -> Result<(), Singular> {
    let size = covariance.nrows();
    let sds: Vec<f64> = (0..size)
        .map(|entry| covariance[(entry, entry)].max(0.0).sqrt())
        .collect();
    let correlation = |i: usize, j: usize| match sds[i] * sds[j] {
        0.0 => 0.0,
        both => (covariance[(i, j)] / both).clamp(-1.0, 1.0),
    };
    let (variances, axes) =
        linalg::eigen(&Matrix::from_fn(size, size, correlation)).ok_or(Singular)?;
    let root = Matrix::from_fn(size, size, |axis, entry| {
        variances[axis].max(0.0).sqrt() * axes[(entry, axis)] * sds[entry]
    });
    let noise = normals(random, rows.nrows(), size);
    add_product(rows, 1.0, noise.as_ref(), root.as_ref());
    Ok(())
}

/// One whole step of the forward pass.
pub fn filter(
    space: &StateSpace,
    belief: &mut Belief,
    step: usize,
    ensemble: Ensemble,
) -> Result<Update, Singular> {
    space.advance(belief, step, ensemble);
    space.update(belief, step, ensemble).ok_or(Singular)
}

//! Turns a group's readings into independent standard residuals, a stencil at a time, given the lasting levels.

use crate::stats::autocovariance::Autocovariance;
use crate::stats::lanes::{LANES, Lanes, each_lane, keep_loop};
use crate::stats::linalg::Matrix;
use crate::stats::regression::{Regressor, Regressors};
use crate::stats::series::{add_cross_products, pair};
use crate::stats::stacked::{Stack, TARGETS, TILE};
use crate::stats::stencil::{Member, SLOTS, Stencil};
use crate::stats::vector::dispatch;

/// What one group's covariances are built from.
pub struct Whitener<'a> {
    pub stations: &'a [usize],
    pub slow: &'a Matrix,
    pub white: &'a Matrix,
    pub in_time: &'a Autocovariance,
}

#[derive(Default)]
pub struct Scratch {
    stack: Stack,
    /// 1 where a member has a reading.
    masks: Vec<Lanes>,
}

impl Whitener<'_> {
    /// The whitened products of the first `levels` stations' indicators, the regressors and the readings, and the log determinant.
    pub fn sums(
        &self,
        stencils: &[Stencil],
        levels: usize,
        regressors: &Regressors,
        panel: &Matrix,
        scratch: &mut Scratch,
    ) -> (Matrix, f64) {
        let count = levels + regressors.columns.len() + 1;
        let mut whitened = vec![[Lanes::ZERO; TARGETS]; count];
        let (mut totals, mut log_det) = (vec![Lanes::ZERO; pair(count, 0)], 0.0);
        for stencil in stencils {
            log_det += self.regress(stencil, scratch);
            let members = stencil.members.iter().zip(&scratch.stack.weights);
            let (indicators, columns) = whitened.split_at_mut(levels);
            dispatch(
                #[inline(always)]
                || {
                    indicators.fill([Lanes::ZERO; TARGETS]);
                    for (member, weights) in members.clone().filter(|_| levels > 0) {
                        let sums = &mut indicators[usize::from(member.station)];
                        *sums = each_lane(
                            #[inline(always)]
                            |target| sums[target] + weights[target],
                        );
                        keep_loop();
                    }
                    for (regressor, column) in regressors.columns.iter().zip(&mut *columns) {
                        *column = match regressor {
                            Regressor::Panel(panel) => self.whiten_panel(stencil, scratch, panel),
                            Regressor::Separable { weights, series } => {
                                let mut at = [Lanes::ZERO; SLOTS];
                                for (at, steps) in at.iter_mut().zip(&stencil.steps) {
                                    at.0 = each_lane(
                                        #[inline(always)]
                                        |lane| regressors.series[*series][steps[lane] as usize],
                                    );
                                }
                                whiten(
                                    stencil,
                                    scratch,
                                    #[inline(always)]
                                    |member| {
                                        at[usize::from(member.slot)]
                                            * weights[self.stations[usize::from(member.station)]]
                                    },
                                )
                            }
                        };
                    }
                    columns[regressors.columns.len()] = self.whiten_panel(stencil, scratch, panel);
                },
            );
            dispatch(
                #[inline(always)]
                || add_cross_products(&whitened, &mut totals),
            );
        }
        let totals: Vec<f64> = totals.iter().map(|total| total.sum()).collect();
        (
            Matrix::from_fn(count, count, |i, j| totals[pair(i, j)]),
            log_det,
        )
    }

    /// Shows each reading of a panel of residuals: its station and step, its share of the precision's product with the panel and
    /// of the precision's diagonal, and for a target its standard residual.
    pub fn visit(
        &self,
        stencils: &[Stencil],
        residuals: &Matrix,
        mut show: impl FnMut((usize, usize), [f64; 2], Option<f64>),
    ) {
        let scratch = &mut Scratch::default();
        for stencil in stencils {
            self.regress(stencil, scratch);
            let standard = dispatch(
                #[inline(always)]
                || self.whiten_panel(stencil, scratch, residuals),
            );
            for (index, (member, weights)) in stencil
                .members
                .iter()
                .zip(&scratch.stack.weights)
                .enumerate()
            {
                let target = (index + TARGETS).checked_sub(stencil.members.len());
                let [pulls, squares] = [&standard, weights].map(|other| {
                    (0..TARGETS).fold(Lanes::ZERO, |sum, target| {
                        sum + weights[target] * other[target]
                    })
                });
                for lane in (0..LANES).filter(|lane| member.present >> lane & 1 == 1) {
                    let step = stencil.steps[usize::from(member.slot)][lane] as usize;
                    let cell = (self.stations[usize::from(member.station)], step);
                    show(
                        cell,
                        [pulls.0[lane], squares.0[lane]],
                        target.map(|target| standard[target].0[lane]),
                    );
                }
            }
        }
    }

    /// Leaves the members' weights in the scratch space. A missing reading becomes an independent one, with no weight.
    fn regress(
        &self,
        Stencil { steps, members }: &Stencil,
        Scratch { stack, masks }: &mut Scratch,
    ) -> f64 {
        let mut in_time = [[Lanes::ZERO; SLOTS]; SLOTS];
        for (slot, one) in steps.iter().enumerate() {
            for (other, steps) in steps[..=slot].iter().enumerate() {
                let lanes = Lanes(each_lane(|lane| {
                    self.in_time
                        .between(one[lane] as usize, steps[lane] as usize)
                }));
                (in_time[slot][other], in_time[other][slot]) = (lanes, lanes);
            }
        }
        masks.clear();
        masks.extend(
            members
                .iter()
                .map(|member| Lanes(each_lane(|lane| f64::from(member.present >> lane & 1)))),
        );
        dispatch(
            #[inline(always)]
            || {
                stack.resize(members.len());
                for (index, (member, &mask)) in members.iter().zip(&*masks).enumerate() {
                    let (station, in_time) = (
                        usize::from(member.station),
                        &in_time[usize::from(member.slot)],
                    );
                    let (slow, white) = (
                        self.slow.col_as_slice(station),
                        self.white.col_as_slice(station),
                    );
                    let panel = stack.panel(index / TILE);
                    for (entries, (other, &other_mask)) in
                        panel.iter_mut().zip(members.iter().zip(&*masks))
                    {
                        let station = usize::from(other.station);
                        let white = white[station] * f64::from(other.slot == member.slot);
                        let covariance =
                            in_time[usize::from(other.slot)] * slow[station] + Lanes::splat(white);
                        entries[index % TILE] = covariance * mask * other_mask;
                        keep_loop();
                    }
                    panel[index][index % TILE] += Lanes::splat(1.0) - mask;
                }
                stack.regress(masks.last_chunk().expect("a stencil ends with its targets"))
            },
        )
        .sum()
    }

    #[inline(always)]
    fn whiten_panel(
        &self,
        stencil: &Stencil,
        scratch: &Scratch,
        panel: &Matrix,
    ) -> [Lanes; TARGETS] {
        let mut columns = [[&[][..]; LANES]; SLOTS];
        for (columns, steps) in columns.iter_mut().zip(&stencil.steps) {
            *columns = each_lane(
                #[inline(always)]
                |lane| panel.col_as_slice(steps[lane] as usize),
            );
        }
        whiten(
            stencil,
            scratch,
            #[inline(always)]
            |member| {
                let (station, columns) = (
                    self.stations[usize::from(member.station)],
                    &columns[usize::from(member.slot)],
                );
                let values = Lanes(each_lane(
                    #[inline(always)]
                    |lane| columns[lane][station],
                ));
                values.map(
                    #[inline(always)]
                    |value| if value.is_nan() { 0.0 } else { value },
                )
            },
        )
    }
}

#[inline(always)]
fn whiten(
    stencil: &Stencil,
    scratch: &Scratch,
    value: impl Fn(&Member) -> Lanes,
) -> [Lanes; TARGETS] {
    let mut sums = [Lanes::ZERO; TARGETS];
    for (member, weights) in stencil.members.iter().zip(&scratch.stack.weights) {
        let value = value(member) * -1.0;
        for target in 0..TARGETS {
            sums[target] = sums[target].less_product(weights[target], value);
        }
        keep_loop();
    }
    sums
}

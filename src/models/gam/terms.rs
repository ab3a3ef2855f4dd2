//! The smooth terms and their columns: first those of a place, then of a step, then of a reading.

use std::f64::consts::TAU;
use std::ops::Range;

use super::failed;
use crate::air::calendar::{Calendar, Step};
use crate::models::ModelError;
use crate::models::dataset::{CovariateValues, Dataset};
use crate::stats::geometry::Frame;
use crate::stats::linalg::{self, Matrix};
use crate::stats::sphere::Position;
use crate::stats::spline::Spline;

/// mgcv's defaults.
const COVARIATE_SIZE: usize = 10;
const SPACE_SIZE: usize = 30;
const DAILY_HARMONICS: usize = 8;

pub struct Term {
    pub name: String,
    pub columns: Range<usize>,
    pub penalised: Range<usize>,
}

pub struct Terms {
    frame: Frame,
    calendar: Calendar,
    space: Spline,
    pub time: Spline,
    /// Each with its index in the data set.
    statics: Vec<(usize, Spline)>,
    varying: Vec<(usize, Spline)>,
    /// In the order of their columns, which follow the intercept's.
    pub list: Vec<Term>,
}

impl Terms {
    pub fn new(data: &Dataset, covariates: &[CovariateValues]) -> Result<Self, ModelError> {
        let width = data.stations.len();
        let seen = |cell: &usize| !data.values[*cell].is_nan();
        let stations: Vec<usize> = (0..width)
            .filter(|&station| {
                (station..data.values.len())
                    .step_by(width)
                    .any(|c| seen(&c))
            })
            .collect();
        if stations.is_empty() {
            return Err(ModelError::Invalid(
                "gam has no readings to learn from".into(),
            ));
        }
        let steps = data
            .steps_with_readings()
            .map(|step| (data.first + step as i64) as f64);
        let spline = |points: Matrix, size| Spline::new(&points, size).ok_or_else(failed);
        let (mut statics, mut varying) = (Vec::new(), Vec::new());
        for (index, values) in covariates.iter().enumerate() {
            let (group, points) = match values {
                CovariateValues::Static(values) => {
                    (&mut statics, line(stations.iter().map(|&s| values[s])))
                }
                CovariateValues::Varying(values) => {
                    let cells = (0..values.len()).filter(seen);
                    (&mut varying, line(cells.map(|cell| values[cell])))
                }
            };
            group.push((index, spline(points, COVARIATE_SIZE)?));
        }
        let positions: Vec<Position> = stations
            .iter()
            .map(|&s| data.stations[s].position)
            .collect();
        let frame = Frame::around(&positions);
        let space_size = (positions.len() / 10).clamp(SPACE_SIZE, 60);
        let mut terms = Self {
            space: spline(plane(&frame, &positions), space_size)?,
            time: spline(line(steps), (data.steps / 8).clamp(50, 120))?,
            calendar: data.calendar.clone(),
            list: Vec::new(),
            frame,
            statics,
            varying,
        };
        terms.list = terms.lay_out(data);
        Ok(terms)
    }

    fn lay_out(&self, data: &Dataset) -> Vec<Term> {
        let shape =
            |name: &str, spline: &Spline| (name.to_owned(), spline.straight(), spline.curved());
        let covariate = |(index, spline): &(usize, Spline)| {
            shape(
                &format!("covariate_{}", data.covariates[*index].name),
                spline,
            )
        };
        let mut shapes = vec![shape("space", &self.space)];
        shapes.extend(self.statics.iter().map(covariate));
        shapes.push(shape("time", &self.time));
        if self.calendar.step == Step::Hour {
            shapes.push(("hour_of_day".into(), 0, 2 * DAILY_HARMONICS));
        }
        shapes.extend(self.varying.iter().map(covariate));
        let mut end = 1;
        let place = |(name, straight, curved)| {
            let start = end;
            end += straight + curved;
            Term {
                name,
                columns: start..end,
                penalised: start + straight..end,
            }
        };
        shapes.into_iter().map(place).collect()
    }

    pub fn width(&self) -> usize {
        self.list.last().map_or(1, |term| term.columns.end)
    }

    pub fn trend(&self) -> &Term {
        &self.list[1 + self.statics.len()]
    }

    /// The intercept, the surface and the static covariates. `value` takes a covariate and a row.
    pub fn of_places(&self, positions: &[Position], value: impl Fn(usize, usize) -> f64) -> Matrix {
        let rows = positions.len();
        let mut blocks = vec![
            Matrix::full(rows, 1, 1.0),
            self.space.at(&plane(&self.frame, positions)),
        ];
        blocks.extend(curves(&self.statics, rows, value));
        side_by_side(rows, &blocks)
    }

    /// The trend, held at its ends beyond the data, and the daily cycle.
    pub fn of_steps(&self, steps: &[i64]) -> Matrix {
        let (first, last) = self.time.span();
        let held = steps.iter().map(|&step| (step as f64).clamp(first, last));
        let mut blocks = vec![self.time.at(&line(held))];
        if self.calendar.step == Step::Hour {
            let angles: Vec<f64> = (steps.iter())
                .map(|&step| TAU * f64::from(self.calendar.local(step).hour()) / 24.0)
                .collect();
            // Dividing by the squared order makes a plain ridge the cyclic spline's bending energy.
            blocks.push(Matrix::from_fn(
                steps.len(),
                2 * DAILY_HARMONICS,
                |row, column| {
                    let order = (1 + column / 2) as f64;
                    let (sine, cosine) = (order * angles[row]).sin_cos();
                    [sine, cosine][column % 2] / (order * order)
                },
            ));
        }
        side_by_side(steps.len(), &blocks)
    }

    /// The covariates that vary in time.
    pub fn of_readings(&self, rows: usize, value: impl Fn(usize, usize) -> f64) -> Vec<Matrix> {
        curves(&self.varying, rows, value)
    }
}

/// Beyond its data a curve goes on straight for as far again, and is then held.
fn curves(
    splines: &[(usize, Spline)],
    rows: usize,
    value: impl Fn(usize, usize) -> f64,
) -> Vec<Matrix> {
    let curve = |(index, spline): &(usize, Spline)| {
        let (low, high) = spline.span();
        let held = |row| value(*index, row).clamp(low - (high - low), high + (high - low));
        spline.at(&line((0..rows).map(held)))
    };
    splines.iter().map(curve).collect()
}

fn line(values: impl Iterator<Item = f64>) -> Matrix {
    linalg::column(&values.collect::<Vec<_>>()).to_owned()
}

/// Kilometres east and north.
fn plane(frame: &Frame, positions: &[Position]) -> Matrix {
    let points = frame.points(positions.iter().copied(), 0);
    points.subcols(0, 2).to_owned()
}

pub fn side_by_side(rows: usize, blocks: &[Matrix]) -> Matrix {
    let mut whole = Matrix::zeros(rows, blocks.iter().map(Matrix::ncols).sum());
    let mut start = 0;
    for block in blocks {
        whole.subcols_mut(start, block.ncols()).copy_from(block);
        start += block.ncols();
    }
    whole
}

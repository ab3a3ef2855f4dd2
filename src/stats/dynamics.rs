//! How a field evolves in time: an autoregression of one or two lags that restarts with each segment.

/// Moves the pair (value, previous value): `state ← map · state + noise`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    pub map: [[f64; 2]; 2],
    /// The noise's covariance, as a multiple of the field's covariance in space.
    pub noise: [[f64; 2]; 2],
}

impl Transition {
    pub const STAY: Self = Self {
        map: [[1.0, 0.0], [0.0, 1.0]],
        noise: [[0.0; 2]; 2],
    };

    /// This transition followed by another.
    pub fn then(self, next: Self) -> Self {
        let carried = multiply(multiply(next.map, self.noise), transpose(next.map));
        Self {
            map: multiply(next.map, self.map),
            noise: [0, 1].map(|i| [0, 1].map(|j| carried[i][j] + next.noise[i][j])),
        }
    }

    /// The lower Cholesky factor of the noise's covariance, which may be singular.
    pub fn noise_root(self) -> [[f64; 2]; 2] {
        let first = self.noise[0][0].sqrt();
        let shared = self.noise[1][0] / first;
        [
            [first, 0.0],
            [shared, (self.noise[1][1] - shared * shared).max(0.0).sqrt()],
        ]
    }
}

fn multiply(a: [[f64; 2]; 2], b: [[f64; 2]; 2]) -> [[f64; 2]; 2] {
    [0, 1].map(|i| [0, 1].map(|j| a[i][0] * b[0][j] + a[i][1] * b[1][j]))
}

fn transpose(a: [[f64; 2]; 2]) -> [[f64; 2]; 2] {
    [0, 1].map(|i| [a[0][i], a[1][i]])
}

#[derive(Clone, Debug)]
pub struct Dynamics {
    lags: [f64; 2],
    innovation: f64,
    /// The variance at each segment's first step. The last entry serves any further segments.
    start_variances: Vec<f64>,
    /// The correlation between a segment's first value and the one imagined before it.
    start_correlation: f64,
}

impl Dynamics {
    /// Unit variance throughout, from the partial autocorrelations at lags one and two.
    pub fn stationary(first: f64, second: f64) -> Self {
        Self {
            lags: [first * (1.0 - second), second],
            innovation: (1.0 - first * first) * (1.0 - second * second),
            start_variances: vec![1.0],
            start_correlation: first,
        }
    }

    /// Unit innovations added to `rho` times the last value, from a start of the given variance
    /// just before each segment.
    pub fn accumulating(rho: f64, starts: impl IntoIterator<Item = f64>) -> Self {
        Self {
            lags: [rho, 0.0],
            innovation: 1.0,
            start_variances: starts
                .into_iter()
                .map(|start| 1.0 + rho * rho * start)
                .collect(),
            start_correlation: 0.0,
        }
    }

    pub fn lags(&self) -> [f64; 2] {
        self.lags
    }

    pub fn start_variances(&self) -> &[f64] {
        &self.start_variances
    }

    /// At the frequency with this cosine, on the scale where white noise of unit variance has one.
    pub fn spectral_density(&self, cosine: f64) -> f64 {
        let [a, b] = self.lags;
        let twice = 2.0 * cosine * cosine - 1.0;
        self.innovation / (1.0 + a * a + b * b - 2.0 * (a * (1.0 - b) * cosine + b * twice))
    }

    /// How many past values the state must hold.
    pub fn order(&self) -> usize {
        if self.lags[1] == 0.0 { 1 } else { 2 }
    }

    /// The transition into a step.
    pub fn transition(&self, step: usize, segments: &Segments) -> Transition {
        match segments.starting_at(step) {
            None => Transition {
                map: [self.lags, [1.0, 0.0]],
                noise: [[self.innovation, 0.0], [0.0, 0.0]],
            },
            Some(segment) => {
                let variance = self.start_variances[segment.min(self.start_variances.len() - 1)];
                let shared = variance * self.start_correlation;
                Transition {
                    map: [[0.0; 2]; 2],
                    noise: [[variance, shared], [shared, variance]],
                }
            }
        }
    }

    /// The transitions into each of some ascending steps from the one before it in the list.
    pub fn transitions(&self, steps: &[usize], segments: &Segments) -> Vec<Transition> {
        let mut next = 0;
        let across = |&step: &usize| {
            let from = std::mem::replace(&mut next, step + 1);
            let each = (from..=step).map(|step| self.transition(step, segments));
            each.reduce(Transition::then).expect("steps ascend")
        };
        steps.iter().map(across).collect()
    }

    /// The field's variance at each of some ascending steps.
    pub fn variances(&self, steps: &[usize], segments: &Segments) -> Vec<f64> {
        let mut so_far = Transition::STAY;
        let advance = |transition| {
            so_far = so_far.then(transition);
            so_far.noise[0][0]
        };
        self.transitions(steps, segments)
            .into_iter()
            .map(advance)
            .collect()
    }
}

/// Where segments begin, in steps from a panel's start. The panel's first step always begins one.
#[derive(Clone, Debug)]
pub struct Segments {
    starts: Vec<usize>,
}

impl Segments {
    /// From ascending calendar steps, of which those up to the panel's first collapse onto it.
    pub fn new(starts: &[i64], first: i64) -> Self {
        let mut starts: Vec<usize> = starts
            .iter()
            .map(|start| (start - first).max(0) as usize)
            .collect();
        match starts.first_mut() {
            Some(start) => *start = 0,
            None => starts.push(0),
        }
        Self { starts }
    }

    /// The segment that holds a step, and that segment's first step.
    pub fn containing(&self, step: usize) -> (usize, usize) {
        let segment = self.starts.partition_point(|&start| start <= step) - 1;
        (segment, self.starts[segment])
    }

    pub fn starting_at(&self, step: usize) -> Option<usize> {
        let (segment, start) = self.containing(step);
        (start == step).then_some(segment)
    }
}

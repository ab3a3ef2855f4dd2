//! The Matérn correlation at any smoothness, as a table that is cheap to build and to read.
//!
//! In w = ln(x²/4) the correlation is smooth everywhere, and is a mixture of Gaussian kernels:
//! R(w) = ∫ exp(κv − eᵛ) / Γ(κ) · exp(−e^(w−v)) dv (DLMF 10.32.10). The trapezoid rule converges
//! geometrically on this integral, and on one lattice for v and w it is a short convolution.

use std::sync::LazyLock;

use super::kernel::NEGLIGIBLE;
use super::vector::{Real, dispatch, dot, ln, polynomial};

const SPACING: f64 = 0.2;
/// Below this w, 1 − R is a pure power of the distance.
const FIRST_W: f64 = -24.0;
const NODES: usize = 156;
/// The v, counted down from here, that carry any weight.
const LAST_V: f64 = 4.0;
const TERMS: usize = 160;

/// exp(−eᵈ) and its derivative at every difference d = w − v on the lattice.
static GAUSSIANS: LazyLock<(Vec<f64>, Vec<f64>)> = LazyLock::new(|| {
    let at = |index: usize| {
        let rate = (FIRST_W - LAST_V + index as f64 * SPACING).exp();
        let value = if rate < 200.0 { (-rate).exp() } else { 0.0 };
        (value, -rate * value)
    };
    (0..NODES + TERMS).map(at).unzip()
});

/// Quintic pieces in w, from a constant 1 to a constant 0.
#[derive(Debug)]
pub struct MaternTable {
    pieces: Vec<[f64; 6]>,
    /// The position among the pieces at which distance equals range.
    origin: f64,
}

impl MaternTable {
    pub(super) fn new(smoothness: f64) -> Self {
        let log_gamma = libm::lgamma(smoothness);
        let weights: [f64; TERMS] = std::array::from_fn(|index| {
            let v = LAST_V - index as f64 * SPACING;
            SPACING * (smoothness * v - v.exp() - log_gamma).exp()
        });
        let (values, slopes) = &*GAUSSIANS;
        // Each node has R and two derivatives, the second from Bessel's equation R″ = κR′ + eʷR.
        let mut nodes = [[0.0; 3]; NODES];
        dispatch(
            #[inline(always)]
            || {
                for (index, node) in nodes.iter_mut().enumerate() {
                    let (value, slope) = (
                        dot(&weights, &values[index..]),
                        dot(&weights, &slopes[index..]),
                    );
                    let w = FIRST_W + index as f64 * SPACING;
                    *node = [value, slope, smoothness * slope + w.exp() * value];
                }
            },
        );
        let decay = (-smoothness * SPACING).exp();
        let mut near: Vec<_> =
            std::iter::successors(Some((1.0 - nodes[0][0]) * decay), |gap| Some(gap * decay))
                .take_while(|&gap| gap > 1e-9)
                .map(|gap| [1.0 - gap, -smoothness * gap, -smoothness * smoothness * gap])
                .collect();
        near.extend([[1.0, 0.0, 0.0]; 2]);
        near.reverse();
        let origin = near.len() as f64 + ((smoothness / 2.0).ln() - FIRST_W) / SPACING;
        let nodes = [&near[..], &nodes, &[[0.0; 3]; 2]].concat();
        let pieces = nodes
            .windows(2)
            .map(|ends| hermite(ends[0], ends[1]))
            .collect();
        Self { pieces, origin }
    }

    pub(super) fn correlate<T: Real>(&self, distances: &[T], range: f64, out: &mut [T]) {
        const BLOCK: usize = 256;
        let origin = self.origin - 2.0 / SPACING * range.ln();
        let last = (self.pieces.len() - 1) as f64;
        dispatch(
            #[inline(always)]
            move || {
                // The logarithms vectorise only when apart from the look-ups.
                let mut positions = [0.0; BLOCK];
                for (distances, out) in distances.chunks(BLOCK).zip(out.chunks_mut(BLOCK)) {
                    for (position, distance) in positions.iter_mut().zip(distances) {
                        *position = ln(distance.to_f64())
                            .mul_add(2.0 / SPACING, origin)
                            .clamp(0.0, last);
                    }
                    for (out, &position) in out.iter_mut().zip(&positions) {
                        let value =
                            polynomial(position.fract(), &self.pieces[position as u32 as usize]);
                        *out = T::from_f64(if value > NEGLIGIBLE {
                            value.min(1.0)
                        } else {
                            0.0
                        });
                    }
                }
            },
        );
    }
}

/// The quintic on [0, 1] with the value and two derivatives of the nodes at its ends.
fn hermite(start: [f64; 3], end: [f64; 3]) -> [f64; 6] {
    let scaled =
        |[value, slope, bend]: [f64; 3]| [value, slope * SPACING, 0.5 * bend * SPACING * SPACING];
    let ([a, b, c], end) = (scaled(start), scaled(end));
    let (value, slope, bend) = (end[0] - a - b - c, end[1] - b - 2.0 * c, end[2] - c);
    [
        a,
        b,
        c,
        10.0 * value - 4.0 * slope + bend,
        -15.0 * value + 7.0 * slope - 2.0 * bend,
        6.0 * value - 3.0 * slope + bend,
    ]
}

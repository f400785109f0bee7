//! The exact solution of a linear system over any span.

use wiretime_devs::Time;
use wiretime_scenario::control::Matrix;

/// Solves `z' = M z`, where the rows of `M` past the given ones are zero: those entries of `z` are held inputs.
///
/// It keeps `exp(M t) - I` for each decimal digit of a span in picoseconds, so 3.5 ms costs two matrix-vector
/// products, and no span needs a new exponential. Leaving out the identity keeps short spans accurate.
#[derive(Debug)]
pub(super) struct Propagator {
    /// `places[p][d - 1]` is for `d * 10^p` picoseconds.
    places: Vec<Vec<Matrix>>,
}

impl Propagator {
    pub fn new(system: &Matrix, longest: Time) -> Propagator {
        let mut unit = growth(&system.scaled(1e-12));
        let mut places = Vec::new();
        for _ in 0..=longest.as_ps().max(1).ilog10() {
            let mut digits = vec![unit.clone()];
            for digit in 0..9 {
                digits.push(chain(&digits[digit], &unit));
            }
            unit = digits.remove(9);
            places.push(digits);
        }
        Propagator { places }
    }

    /// Moves `z` on by `span`, which is at most the longest. `change` has one place for each row of the system.
    pub fn advance(&self, z: &mut [f64], span: Time, change: &mut [f64]) {
        const POWERS: [u64; 20] = {
            let (mut powers, mut place) = ([1; 20], 1);
            while place < 20 {
                powers[place] = powers[place - 1] * 10;
                place += 1;
            }
            powers
        };
        let mut left = span.as_ps();
        while let Some(place) = left.checked_ilog10() {
            let power = POWERS[place as usize];
            let growth = &self.places[place as usize][(left / power - 1) as usize];
            left %= power;
            for (row, change) in change.iter_mut().enumerate() {
                *change = growth.row_times(row, z);
            }
            for (value, change) in z.iter_mut().zip(&*change) {
                *value += change;
            }
        }
    }
}

/// `(I + a)(I + b) - I`.
fn chain(a: &Matrix, b: &Matrix) -> Matrix {
    let product = a.times(b);
    Matrix::from_fn(a.rows(), a.columns(), |row, column| product[(row, column)] + a[(row, column)] + b[(row, column)])
}

/// `exp(m) - I`, by halving `m` until its Taylor series is short.
fn growth(m: &Matrix) -> Matrix {
    let norm = m.norm();
    if norm > 1e-3 && norm.is_finite() {
        let half = growth(&m.scaled(0.5));
        return chain(&half, &half);
    }
    // Horner's rule: m + m/2 (m + m/3 (m + ...)).
    (2..=8).rev().fold(m.clone(), |inner, order| {
        let tail = m.times(&inner);
        Matrix::from_fn(m.rows(), m.columns(), |row, column| m[(row, column)] + tail[(row, column)] / f64::from(order))
    })
}

//! Finite Markov chains: counts, an empirical-Bayes prior, and what a transition matrix implies.

pub mod chain;
pub mod counts;
pub mod dirichlet;
#[cfg(test)]
pub mod tests;

/// A square table with the from-state first.
pub type Rows<T = f64> = Vec<Vec<T>>;

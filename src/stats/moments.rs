//! The mean and spread of a sample.

/// The standard deviation divides by the count. An empty sample gives zeros.
pub fn mean_and_sd(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let (mut count, mut mean, mut squares) = (0.0_f64, 0.0, 0.0);
    for value in values {
        count += 1.0;
        let departure = value - mean;
        mean += departure / count;
        squares += departure * (value - mean);
    }
    (mean, (squares / count.max(1.0)).sqrt())
}

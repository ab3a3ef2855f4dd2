//! Spreads means over long intervals onto shorter ones, without jumps and with every mean kept.

use std::ops::Range;

/// The share of a window that known intervals must cover, as for readings.
const LEAST_COVER: f64 = 0.75;

/// The mean over `window` of a continuous curve that has `mean(k)` over `intervals[k]`, or NaN where too little is known.
///
/// Intervals are in order and do not overlap, and NaN marks an unknown mean. The curve is a parabola
/// on each interval, so a value depends on three means at most.
pub fn mean_over(
    intervals: &[Range<i64>],
    mean: impl Fn(usize) -> f64,
    never_negative: bool,
    window: Range<i64>,
) -> f64 {
    let length = |at: usize| (intervals[at].end - intervals[at].start) as f64;
    let first = intervals.partition_point(|interval| interval.end <= window.start);
    let (mut sum, mut cover) = (0.0, 0.0);
    for at in (first..intervals.len()).take_while(|&at| intervals[at].start < window.end) {
        let (Range { start, end }, own) = (intervals[at].clone(), mean(at));
        if own.is_nan() {
            continue;
        }
        let edge = |other: Option<usize>| {
            let touches = |&other: &usize| {
                intervals
                    .get(other)
                    .is_some_and(|next| next.end == start || next.start == end)
            };
            let Some((other, theirs)) = other
                .filter(touches)
                .map(|other| (other, mean(other)))
                .filter(|(_, theirs)| !theirs.is_nan())
            else {
                return own;
            };
            let between =
                (own * length(other) + theirs * length(at)) / (length(at) + length(other));
            // A parabola whose ends are within three times its mean stays above zero (Fritsch and Carlson, 1980).
            if never_negative {
                between.min(3.0 * own.min(theirs))
            } else {
                between
            }
        };
        let (from, to) = (window.start.max(start), window.end.min(end));
        cover += (to - from) as f64;
        sum += own * (to - from) as f64;
        if (from, to) != (start, end) {
            let (left, right) = (edge(at.checked_sub(1)) - own, edge(Some(at + 1)) - own);
            let excess_until = |second: i64| {
                let x = (second - start) as f64 / length(at);
                length(at) * x * (1.0 - x) * (left * (1.0 - x) - right * x)
            };
            sum += excess_until(to) - excess_until(from);
        }
    }
    if cover >= LEAST_COVER * (window.end - window.start) as f64 {
        sum / cover
    } else {
        f64::NAN
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MONTHS: [Range<i64>; 4] = [0..31, 31..59, 59..90, 90..120];

    fn days(means: [f64; 4], never_negative: bool) -> Vec<f64> {
        (0..120)
            .map(|day| mean_over(&MONTHS, |at| means[at], never_negative, day..day + 1))
            .collect()
    }

    #[test]
    fn means_are_kept_without_jumps_or_negative_rain() {
        let means = [30.0, 0.5, 0.0, 20.0];
        let days = days(means, true);
        for (month, mean) in MONTHS.iter().zip(means) {
            let own = &days[month.start as usize..month.end as usize];
            assert!((own.iter().sum::<f64>() / own.len() as f64 - mean).abs() < 1e-9);
        }
        assert!(days.iter().all(|&day| day >= 0.0));
        assert!(days.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 4.0));
    }

    #[test]
    fn a_straight_line_is_recovered_away_from_the_ends() {
        let days = days(
            MONTHS.map(|month| (month.start + month.end) as f64 / 2.0),
            false,
        );
        assert!((31..90).all(|day| (days[day] - day as f64 - 0.5).abs() < 1e-9));
    }

    #[test]
    fn long_windows_are_averaged_if_mostly_covered() {
        let mean = |at: usize| [1.0, f64::NAN, 1.0, 1.0][at];
        assert_eq!(mean_over(&MONTHS, mean, false, 0..120), 1.0);
        assert!(mean_over(&MONTHS, mean, false, 0..90).is_nan());
    }
}

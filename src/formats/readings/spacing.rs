//! Finds how long readings last from the spacing of their stamps, where the file does not say.

use std::collections::{BTreeMap, HashMap};

use super::Known;
use super::collect::{Draft, Entry};
use crate::air::calendar::Zone;
use crate::air::series::{DAY, HOUR};
use crate::formats::error::{FormatError, quoted};

/// Daily samples are changed by hand, some hours early or late.
const LEAST_DAILY_GAP: i64 = 18 * HOUR as i64;
const LONGEST_CLOSE_GAP: i64 = HOUR as i64 + 29;

/// What a variable's stamps show, over all the file's stations.
struct Pattern {
    all_begin_days: bool,
    first: i64,
    last: i64,
    /// Some station has two readings within an hour.
    has_close: bool,
    /// Some station's readings are all about a day or more apart.
    has_daily: bool,
}

/// The entries must be in order of time.
pub fn infer_durations(drafts: &mut [Draft], known: &Known, noun: &str) -> Result<(), FormatError> {
    let mut patterns = HashMap::<String, Pattern>::new();
    for draft in drafts.iter().filter(|draft| draft.duration.is_none()) {
        let entries = &draft.entries;
        let pattern = patterns.entry(draft.variable.clone()).or_insert(Pattern {
            all_begin_days: true,
            first: i64::MAX,
            last: i64::MIN,
            has_close: false,
            has_daily: false,
        });
        pattern.all_begin_days =
            pattern.all_begin_days && entries.iter().all(|it| known.zone.starts_day(it.stamp));
        pattern.first = entries[0].stamp.min(pattern.first);
        pattern.last = entries[entries.len() - 1].stamp.max(pattern.last);
        if let Some(least) = gaps(entries).min() {
            pattern.has_close |= least <= LONGEST_CLOSE_GAP;
            pattern.has_daily |= least >= LEAST_DAILY_GAP;
        }
    }
    for draft in drafts.iter_mut().filter(|draft| draft.duration.is_none()) {
        let duration = infer(draft, &patterns[&draft.variable], known);
        draft.duration = Some(duration.ok_or_else(|| {
            FormatError::Invalid(format!(
                "{noun} {}: the times do not show how long readings of {} at station {} last; set duration, as in duration=1d, 1h or 15m",
                draft.entries[0].line,
                draft.variable,
                quoted(&draft.station)
            ))
        })?);
    }
    Ok(())
}

fn infer(draft: &Draft, pattern: &Pattern, known: &Known) -> Option<i32> {
    let (key, zone) = ((draft.station.clone(), draft.variable.clone()), &known.zone);
    let stored = known.durations.get(&key).map_or(&[][..], Vec::as_slice);
    if pattern.all_begin_days && (stored == [DAY] || pattern.first < pattern.last) {
        return (stored.is_empty() || stored.contains(&DAY)).then_some(DAY);
    }
    let entries = &draft.entries;
    let short = || short_duration(entries, stored, zone);
    if gaps(entries).any(|gap| gap < LEAST_DAILY_GAP) {
        return short();
    }
    // A sampler's days run from a time such as 09:00. Calendar days say nothing of a lone 09:00.
    let sample = known.latest_days.get(&key).copied();
    let sample = sample.filter(|&start| !zone.starts_day(start));
    let stamp = entries[0].stamp;
    match (gaps(entries).count(), stored, sample) {
        (0, [DAY], Some(start)) => is_whole_days(stamp - start).then_some(DAY),
        (0, [] | [DAY], _) if pattern.has_daily && !pattern.has_close => None,
        (0, ..) => short(),
        (_, [DAY], _) => Some(DAY),
        (1, &[usual], _) if usual <= HOUR => Some(usual),
        // What is left of a station's hours, among stations that have more of them.
        (1, [], _) if pattern.has_close && !gaps(entries).all(is_whole_days) => short(),
        _ => None,
    }
}

fn gaps(entries: &[Entry]) -> impl Iterator<Item = i64> {
    let gaps = entries.array_windows().map(|[a, b]| b.stamp - a.stamp);
    gaps.filter(|&gap| gap > 0)
}

/// To within an hour, which allows for a change of the clocks.
fn is_whole_days(gap: i64) -> bool {
    let (day, hour) = (i64::from(DAY), i64::from(HOUR));
    (gap + hour).rem_euclid(day) <= 2 * hour
}

/// An hour or less. Wider spacing is taken for gaps.
fn short_duration(entries: &[Entry], stored: &[i32], zone: &Zone) -> Option<i32> {
    let mut counts = BTreeMap::<i32, usize>::new();
    for gap in gaps(entries).filter(|&gap| gap <= LONGEST_CLOSE_GAP) {
        let rounded = if gap < 55 { gap } else { (gap + 30) / 60 * 60 };
        *counts.entry(rounded as i32).or_default() += 1;
    }
    let commonest = counts.iter().rev().max_by_key(|&(_, count)| count);
    let stored: Vec<_> = stored
        .iter()
        .filter(|&&duration| duration <= HOUR)
        .collect();
    let is_on_the_hour =
        |entry: &Entry| entry.stamp % i64::from(HOUR) == 0 || zone.at(entry.stamp).minute() == 0;
    match (commonest, &stored[..]) {
        // One wide gap in a short update is a missed sample, not a new duration.
        (Some((&gap, 1)), &[&usual]) if gap % usual == 0 && gap < HOUR => Some(usual),
        (Some((&gap, _)), _) => Some(gap),
        (None, &[&usual]) => Some(usual),
        (None, _) => entries.iter().all(is_on_the_hour).then_some(HOUR),
    }
}

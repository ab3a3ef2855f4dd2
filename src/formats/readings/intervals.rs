//! Turns stamps into intervals: finds how long readings last, and drops repeated ones.

use std::collections::{BTreeMap, HashMap};

use jiff::SignedDuration;

use super::collect::{Draft, Entry};
use super::{Known, Stamps, Understood};
use crate::air::calendar::Zone;
use crate::air::series::{DAY, HOUR, Reading, Series};
use crate::formats::error::{FormatError, quoted};
use crate::formats::stamps::Stamp;

/// Seconds, from text such as `15m`, `PT1H` or `1d`.
pub fn parse_duration(text: &str) -> Result<i32, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "p1d" | "1d" | "day" => Ok(DAY),
        "hour" => Ok(HOUR),
        other => (other.parse::<SignedDuration>().ok())
            .and_then(|duration| i32::try_from(duration.as_secs()).ok())
            .filter(|seconds| (1..=DAY).contains(seconds))
            .ok_or("is not a length from 1s to 1d, such as 15m or 1h"),
    }
}

/// Seconds, if at most a day. A day may have a clock change, and an end may be its last second.
pub fn length_between(start: Stamp, end: Stamp) -> Option<i32> {
    let shift = start
        .offset
        .zip(end.offset)
        .map_or(0, |(start, end)| end.seconds() - start.seconds());
    let seconds = i32::try_from(end.clock.duration_since(start.clock).as_secs())
        .ok()?
        .checked_sub(shift)?;
    match seconds.checked_add(i32::from(seconds % 60 == 59))? {
        seconds if (DAY - HOUR..=DAY + HOUR).contains(&seconds) => Some(DAY),
        seconds => (1..DAY).contains(&seconds).then_some(seconds),
    }
}

/// ISO 8601, as [`parse_duration`] reads it.
pub fn duration_label(seconds: i32) -> String {
    if seconds == DAY {
        "P1D".into()
    } else {
        SignedDuration::from_secs(seconds.into()).to_string()
    }
}

/// `noun` is what the file's format calls a row.
pub(super) fn settle(
    mut drafts: Vec<Draft>,
    known: &Known,
    noun: &str,
    understood: &mut Understood,
) -> Result<Vec<Series>, FormatError> {
    for draft in &mut drafts {
        draft
            .entries
            .sort_unstable_by_key(|entry| (entry.stamp, entry.line));
    }
    infer_durations(&mut drafts, known, noun)?;
    let mut merged = BTreeMap::<_, Vec<Entry>>::new();
    for mut draft in drafts {
        let duration = draft.duration.expect("every duration has been inferred");
        if understood.stamps == Stamps::End {
            for entry in draft.entries.iter_mut().filter(|entry| entry.has_time) {
                entry.stamp = start_of(entry.stamp, duration, &known.zone);
            }
        }
        let entries = merged
            .entry((draft.station, draft.variable, draft.instrument, duration))
            .or_default();
        if entries.is_empty() {
            *entries = draft.entries
        } else {
            entries.extend(draft.entries)
        }
    }
    let series =
        merged
            .into_iter()
            .map(|((station, variable, instrument, duration), mut entries)| {
                entries.sort_unstable_by_key(|entry| (entry.stamp, entry.line));
                if let Some((lines, cause)) = clash(&entries, duration) {
                    let [first, second] = lines;
                    return Err(FormatError::Invalid(format!(
                        "{noun}s {first} and {second}: {variable} at station {} {cause}",
                        quoted(&station)
                    )));
                }
                let count = entries.len();
                entries.dedup_by_key(|entry| entry.stamp);
                understood.skip("repeats an earlier row", count - entries.len());
                let readings = entries.into_iter().map(
                    |Entry {
                         stamp,
                         value,
                         status,
                         ..
                     }| Reading {
                        start: stamp,
                        value,
                        status,
                    },
                );
                Ok(Series {
                    station,
                    variable,
                    instrument,
                    duration,
                    readings: readings.collect(),
                })
            });
    series.collect()
}

fn start_of(end: i64, duration: i32, zone: &Zone) -> i64 {
    match duration {
        DAY => (zone
            .at(end)
            .yesterday()
            .and_then(|clock| zone.rules().to_timestamp(clock)))
        .expect("stamps lie within the supported years")
        .as_second(),
        _ => end - i64::from(duration),
    }
}

/// Two neighbours that cannot both be true. Some overlap is a logger's jitter or a clock change.
fn clash(entries: &[Entry], duration: i32) -> Option<([u32; 2], String)> {
    let least_gap = i64::from(duration) / 2;
    entries.array_windows().find_map(|[a, b]| {
        let cause = match b.stamp - a.stamp {
            0 if (a.value, a.status) != (b.value, b.status) => format!(
                "has two readings for one time, {} and {}; remove one, or tell them apart in a column named instrument",
                a.value, b.value
            ),
            gap if (1..=least_gap).contains(&gap) => format!(
                "has readings {} apart that last {}; set duration, or give each row one in a column of that name",
                duration_label(gap as i32),
                duration_label(duration)
            ),
            _ => return None,
        };
        Some(([a.line, b.line], cause))
    })
}

fn infer_durations(drafts: &mut [Draft], known: &Known, noun: &str) -> Result<(), FormatError> {
    // Whether a variable's stamps all begin days, and the first and last of them.
    let mut spans = HashMap::<String, (bool, i64, i64)>::new();
    for draft in drafts.iter().filter(|draft| draft.duration.is_none()) {
        let (midnights, first, last) =
            spans
                .entry(draft.variable.clone())
                .or_insert((true, i64::MAX, i64::MIN));
        *midnights = *midnights
            && draft
                .entries
                .iter()
                .all(|entry| known.zone.starts_day(entry.stamp));
        *first = draft.entries[0].stamp.min(*first);
        *last = draft.entries[draft.entries.len() - 1].stamp.max(*last);
    }
    for draft in drafts.iter_mut().filter(|draft| draft.duration.is_none()) {
        let stored = known
            .durations
            .get(&(draft.station.clone(), draft.variable.clone()));
        let stored = stored.map_or(&[][..], Vec::as_slice);
        let (midnights, first, last) = spans[&draft.variable];
        let duration = match stored {
            [DAY] if midnights => Some(DAY),
            _ if midnights && first < last => {
                (stored.is_empty() || stored.contains(&DAY)).then_some(DAY)
            }
            _ => short_duration(&draft.entries, stored, &known.zone),
        };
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

/// An hour or less. Wider spacing is taken for gaps, unless it could mean daily samples.
fn short_duration(entries: &[Entry], stored: &[i32], zone: &Zone) -> Option<i32> {
    let gaps = entries
        .array_windows()
        .map(|[a, b]| b.stamp - a.stamp)
        .filter(|&gap| gap > 0);
    if gaps.clone().count() >= 2 && gaps.clone().all(|gap| gap >= i64::from(DAY - HOUR)) {
        return None;
    }
    let mut counts = BTreeMap::<i32, usize>::new();
    for gap in gaps.filter(|&gap| gap < i64::from(HOUR + 30)) {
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

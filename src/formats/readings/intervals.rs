//! Turns stamps into intervals: gives each its start, and drops repeated ones.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::collect::{Draft, Entry};
use super::spacing::infer_durations;
use super::{Known, Stamps, Understood};
use crate::air::calendar::Zone;
use crate::air::series::{DAY, HOUR, Reading, Series};
use crate::formats::error::{FormatError, quoted};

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

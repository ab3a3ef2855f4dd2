//! Tables that are easily misread, through the readers that take them.

use std::collections::HashMap;

use super::error::FormatError;
use super::readings::{self, Known, Upload, UploadOptions};
use super::source::Source;
use super::table::{Dialect, Table};
use super::{stays, targets};
use crate::air::calendar::{Calendar, Step, Zone};
use crate::air::series::HOUR;
use crate::models::dataset::{Covariate, CovariateValues, Dataset};

fn source(text: &str) -> Source {
    Source::Memory(text.to_owned().into())
}

fn table(text: &str) -> Table {
    Table::open(source(text), Dialect::default()).unwrap()
}

fn upload(text: &str, options: &str) -> Result<Upload, FormatError> {
    let options: UploadOptions = serde_urlencoded::from_str(options).unwrap();
    let known = Known {
        zone: Zone::utc(),
        stations: HashMap::from([("A".into(), 1)]),
        units: HashMap::new(),
        durations: HashMap::new(),
    };
    readings::read(source(text), &options, &known)
}

/// Each reading as `variable=value`.
fn values(text: &str) -> Vec<String> {
    let mut values = Vec::new();
    for one in upload(text, "").unwrap().series {
        let readings = one.readings.iter();
        values.extend(readings.map(|reading| format!("{}={}", one.variable, reading.value)));
    }
    values
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, FormatError>, cause: &str) {
    let message = outcome.err().expect("it is refused").to_string();
    assert!(message.contains(cause), "{message}");
}

fn dataset(step: Step) -> Dataset {
    let covariate = |name| Covariate::new(name, CovariateValues::Static(Vec::new()));
    Dataset {
        pollutant: "pm10".into(),
        unit: "µg/m³".into(),
        calendar: Calendar {
            zone: Zone::utc(),
            step,
        },
        first: 0,
        steps: 0,
        stations: Vec::new(),
        values: Vec::new(),
        covariates: ["altitude", "no2"].map(covariate).into(),
    }
}

#[test]
fn pm1_with_a_decimal_is_not_pm10() {
    for text in [
        "station,time,PM1.0,PM2.5,PM10\nA,2024-01-01,3,5,9",
        "station,time,pm1_0,pm2_5,pm10_0\nA,2024-01-01,3,5,9",
        "station,time,variable,value\nA,2024-01-01,PM1.0,3\nA,2024-01-01,PM 2.5,5\nA,2024-01-01,PM 10.0,9",
    ] {
        assert_eq!(values(text), ["pm10=9", "pm1_0=3", "pm25=5"], "{text}");
    }
}

#[test]
fn a_quote_left_open_is_refused_and_does_not_swallow_rows() {
    for line_end in ["\n", "\r\n", "\r"] {
        let file = |note: &str, end: &str| {
            let text = format!(
                "station,time,pm10,note\nA,2024-01-01,3,ok\nA,2024-01-02,4,{note}\nA,2024-01-03,5,\"ok\"{end}"
            );
            text.replace('\n', line_end)
        };
        for end in ["", "\n", "\n\n"] {
            for note in ["\"two\nlines\"", "2\" inlet"] {
                assert_eq!(values(&file(note, end)), ["pm10=3", "pm10=4", "pm10=5"]);
            }
            let open = file("\"pump", end).replace("\"ok\"", "ok");
            assert_refused(upload(&open, ""), "line 3: a quote is opened");
        }
    }
    assert_refused(
        upload("station,time,pm10\nA,2024-01-01,\"1", ""),
        "line 2: a quote",
    );
    assert_refused(
        upload("station,time,pm10\nA,2024-01-01,x", ""),
        "line 2: pm10",
    );
    assert_refused(upload("", ""), "the body is empty");
}

#[test]
fn a_title_in_brackets_is_not_json() {
    assert_eq!(
        values("[Daily export]\nstation,time,pm10\nA,2024-01-01,3"),
        ["pm10=3"]
    );
}

#[test]
fn a_heading_and_a_row_must_agree_on_the_unit() {
    let file = |unit| format!("station,time,no2 (ppb),unit\nA,2024-01-01,3,{unit}");
    assert_eq!(values(&file("PPB")), ["no2=3"]);
    assert_refused(
        upload(&file("ug/m3"), ""),
        "line 2: the heading has no2 in ppb",
    );
}

#[test]
fn unused_columns_that_bear_on_time_are_noted_until_settled() {
    let text = "station,start,End,tz,no2 (ppb)\nA,2024-01-01 00:00,2024-01-01 08:00,UTC,3";
    let notes = Vec::from_iter(upload(text, "").unwrap().understood.notes);
    assert_eq!(notes.len(), 2);
    assert!(notes[0].contains("\"End\" was not used") && notes[1].contains("set time_zone"));
    let settled = upload(text, "columns=interval_end:End&time_zone=UTC").unwrap();
    assert!(settled.understood.notes.is_empty());
    assert_eq!(settled.series[0].duration, 8 * HOUR);
}

#[test]
fn a_code_for_no_reading_is_no_covariate() {
    let text = "lon,lat,time,altitude,no2\n1,2,1970-01-01,-999,9999\n1,2,1970-01-01,-60,12";
    let rows = targets::read(table(text), &dataset(Step::Day)).unwrap();
    assert_eq!(rows[0].covariates, [None, None]);
    assert_eq!(rows[1].covariates, [Some(-60.0), Some(12.0)]);
}

#[test]
fn the_end_of_a_day_is_never_taken_for_the_next() {
    for (step, last) in [(Step::Hour, 23), (Step::Day, 0)] {
        let (data, text) = (
            dataset(step),
            "id,lon,lat,from,to\na,1,2,1970-01-01,1970-01-01 24:00",
        );
        assert_eq!(stays::read(table(text), &data).unwrap()[0].steps, 0..=last);
        let rows = table("lon,lat,time\n1,2,1970-01-01 24:00");
        assert_refused(targets::read(rows, &data), "ends a step");
    }
}

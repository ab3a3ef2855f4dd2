//! Tables that are easily misread, through the readers that take them.

use std::collections::HashMap;

use super::error::FormatError;
use super::readings::{self, Known, Upload, UploadOptions};
use super::source::Source;
use super::table::{Dialect, Table};
use super::{stays, targets};
use crate::air::calendar::{Calendar, Step, Zone};
use crate::air::series::{DAY, HOUR};
use crate::air::units::Units;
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
        latest_days: HashMap::new(),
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
fn an_accent_apart_from_its_letter_gives_the_same_name() {
    let text = "station,time,Tempe\u{301}rature\nA,2024-01-01,3";
    assert_eq!(values(text), ["température=3"]);
}

#[test]
fn nan_in_json_is_named_as_the_cause() {
    let text = r#"[{"station":"A","time":"2024-01-01","pm10":NaN}]"#;
    assert_refused(upload(text, ""), "no NaN");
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
fn an_unused_column_of_zones_is_noted_until_settled() {
    let text = "station,time,tz,no2 (ppb)\nA,2024-01-01 00:00,UTC,3";
    let notes = Vec::from_iter(upload(text, "").unwrap().understood.notes);
    assert!(matches!(&notes[..], [note] if note.contains("set time_zone")));
    assert!(
        upload(text, "time_zone=UTC")
            .unwrap()
            .understood
            .notes
            .is_empty()
    );
}

/// Station A's readings of 1, at times under these headings. A bar separates rows.
fn timed(headings: &str, rows: &str, options: &str) -> Result<Vec<i32>, FormatError> {
    let rows = rows.split('|').map(|row| format!("A,{row},1\n"));
    let text = format!("station,{headings},pm10\n{}", String::from_iter(rows));
    let series = upload(&text, options)?.series;
    Ok(series.iter().map(|one| one.duration).collect())
}

#[test]
fn start_and_end_settle_the_duration() {
    for (row, seconds) in [
        ("2024-03-01 00:00,2024-03-01 08:00", 8 * HOUR),
        ("2024-03-01 09:00,2024-03-02 09:00", DAY),
        ("2024-03-01 00:00,2024-03-01 23:59", DAY),
        ("2024-03-01 00:00,2024-03-01 24:00", DAY),
        ("2024-03-01,2024-03-01 23:59:59", DAY),
        ("2024-03-01 00:00,2024-03-01 00:59", HOUR),
        ("2024-03-01 00:15,2024-03-01 00:29", 900),
        ("2024-03-01 00:15,2024-03-01 00:16", 60),
        ("2024-03-01 23:00,00:00", HOUR),
        ("2024-03-01,2024-03-01|2024-03-02,2024-03-02", DAY),
        ("2024-03-01,2024-03-02|2024-03-02,2024-03-03", DAY),
        ("2024-03-01,2024-03-02|2024-03-04,2024-03-05", DAY),
        ("2024-03-01T10:00Z,2024-03-01T12:00+01:00", HOUR),
        // Madrid's clocks change on these days.
        ("2024-03-31 01:00,2024-03-31 03:00", HOUR),
        ("2024-03-31 00:00,2024-03-31 23:59", DAY),
        (
            "2024-10-27 02:00,2024-10-27 02:00|2024-10-27 02:00,2024-10-27 03:00",
            HOUR,
        ),
    ] {
        for headings in [
            "start,end",
            "Start Date,End Date",
            "from,to",
            "time,EndTime",
        ] {
            let found = timed(headings, row, "time_zone=Europe/Madrid");
            assert_eq!(found.unwrap(), [seconds], "{headings}: {row}");
        }
    }
    for (headings, row, seconds) in [
        ("date,start,end", "2024-03-01,22:00,06:00", 8 * HOUR),
        (
            "start_date,start_time,end_date,end_time",
            "2024-03-01,09:00,2024-03-02,09:00",
            DAY,
        ),
        (
            "time,start,end",
            "2024-03-01 10:30,2024-03-01 10:00,2024-03-01 11:00",
            HOUR,
        ),
        (
            "start (CET),end_utc",
            "2024-03-01 10:00,2024-03-01 10:00",
            HOUR,
        ),
        (
            "start,end,duration",
            "2024-03-01 10:00:07,2024-03-01 10:58:40,1h",
            HOUR,
        ),
        (
            "start,end,duration",
            "2024-03-01 00:00,2024-03-01 00:00,1m",
            60,
        ),
    ] {
        assert_eq!(timed(headings, row, "").unwrap(), [seconds], "{headings}");
    }
    let per_station = "start,end,A\n2024-03-01 00:00,2024-03-01 07:59,3";
    let series = upload(per_station, "variable=pm10").unwrap().series;
    assert!(matches!(&series[..], [one] if one.duration == 8 * HOUR));
}

#[test]
fn a_span_that_cannot_be_stored_is_refused() {
    for (row, options, cause) in [
        (
            "2024-03-01,2024-03-15",
            "",
            "line 2: end \"2024-03-15\" is 14.0 days",
        ),
        ("2024-03-01,2024-03-15", "duration=1d", "at most one day"),
        (
            "2024-03-01,2024-03-01|2024-03-02,2024-03-03",
            "",
            "line 3: the other rows",
        ),
        (
            "2024-03-01,2024-03-02|2024-03-03,2024-03-04",
            "",
            "lasts two days",
        ),
        ("2024-03-02,2024-03-01", "", "before the start"),
        ("2024-03-01 09:00,2024-03-01 09:00", "", "set duration"),
        ("2024-03-01 09:00,2024-03-02", "", "set duration"),
        (
            "2024-03-01 09:00,2024-03-01 17:00",
            "duration=1h",
            "is PT8H after",
        ),
        ("2024-03-01,open", "", "columns=ignore:HEADING"),
    ] {
        assert_refused(timed("start,end", row, options), cause);
    }
    let ignored = timed("start,end", "2024-03-01,2030-01-01", "columns=ignore:end");
    assert_eq!(ignored.unwrap(), [DAY]);
}

#[test]
fn a_typed_number_neither_follows_nor_proves_a_decimal_mark() {
    let file = |first: &str, second: &str| {
        let row =
            |day, value| format!(r#"{{"station":"A","time":"2024-01-0{day}","pm10":{value}}}"#);
        format!("[{},{}]", row(1, first), row(2, second))
    };
    assert_eq!(
        values(&file("1.234", r#""2,5""#)),
        ["pm10=1.234", "pm10=2.5"]
    );
    assert_eq!(
        values(&file(r#""1.234""#, r#""2,5""#)),
        ["pm10=1234", "pm10=2.5"]
    );
    assert_refused(upload(&file("2.5", r#""1,234""#), ""), "set decimal=");
    let stated = upload(&file("1.234", "1"), "decimal=comma").unwrap();
    assert_eq!(stated.series[0].readings[0].value, 1.234);
    let per_station = r#"[{"time":"2024-01-01","A":1.234},{"time":"2024-01-02","A":"2,5"}]"#;
    let recast = upload(per_station, "variable=pm10").unwrap();
    assert_eq!(recast.series[0].readings[0].value, 1.234);
}

#[test]
fn a_covariate_is_converted_to_the_fits_unit_or_refused() {
    let data = dataset(Step::Day);
    let units = [("altitude", "m"), ("no2", "µg/m³")].map(|(a, b)| (a.into(), b.into()));
    let units = Units::from(units);
    let file = |headings| {
        table(&format!(
            "id,lon,lat,time,from,to,{headings}\na,1,2,1970-01-01,1970-01-01,1970-01-01,7,10"
        ))
    };
    let rows = targets::read(file("altitude (metres),no2 (ppb)"), &data, &units).unwrap();
    assert_eq!(rows[0].covariates[0], Some(7.0));
    assert!((rows[0].covariates[1].unwrap() - 19.125).abs() < 1e-3);
    let cause = "altitude is stored in m, and ft cannot be converted";
    assert_refused(
        targets::read(file("altitude (ft),no2"), &data, &units),
        cause,
    );
    assert_refused(stays::read(file("altitude (ft),no2"), &data, &units), cause);
}

#[test]
fn a_code_for_no_reading_is_no_covariate() {
    let text = "lon,lat,time,altitude,no2\n1,2,1970-01-01,-999,9999\n1,2,1970-01-01,-60,12";
    let rows = targets::read(table(text), &dataset(Step::Day), &Units::new()).unwrap();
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
        assert_eq!(
            stays::read(table(text), &data, &Units::new()).unwrap()[0].steps,
            0..=last
        );
        let rows = table("lon,lat,time\n1,2,1970-01-01 24:00");
        assert_refused(targets::read(rows, &data, &Units::new()), "ends a step");
    }
}

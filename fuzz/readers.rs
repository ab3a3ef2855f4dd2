//! Hands arbitrary bytes to the parsers. The fuzz targets and an ordinary test share this file.
//!
//! An input may open with a line such as `#01decimal=comma`: a digit for the reader, a digit for the
//! network's clock and step, and options. Without it, the whole input is a file for the first reader.
//! Each function returns the refusal, if any, and panics on what must never happen.

use std::collections::HashMap;
use std::error::Error;
use std::io::{Cursor, Write};
use std::sync::Arc;

use hazefield::air::calendar::{Calendar, Step, Zone, instant};
use hazefield::air::schedule::next_tick;
use hazefield::air::units::Unit;
use hazefield::analysis::grid::Grid;
use hazefield::analysis::region::Region;
use hazefield::formats::error::FormatError;
use hazefield::formats::readings::{self, Known, UploadOptions};
use hazefield::formats::source::Source;
use hazefield::formats::table::{Dialect, Table};
use hazefield::formats::{boundary, stations, stays, surfaces, targets};
use hazefield::models::dataset::{Covariate, CovariateValues, Dataset};
use tempfile::NamedTempFile;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub type Outcome = Result<(), Box<dyn Error>>;

/// Among them are clocks that skip midnight, a whole day or half an hour.
const CALENDARS: [(&str, Step); 6] = [
    ("+00:00", Step::Day),
    ("Europe/Madrid", Step::Hour),
    ("America/Sao_Paulo", Step::Day),
    ("Australia/Lord_Howe", Step::Hour),
    ("Pacific/Apia", Step::Month),
    ("+05:45", Step::Year),
];
const WORKBOOK_PARTS: [&str; 6] = [
    "xl/worksheets/sheet1.xml",
    "xl/sharedStrings.xml",
    "xl/styles.xml",
    "xl/workbook.xml",
    "xl/_rels/workbook.xml.rels",
    "_rels/.rels",
];

struct Input<'a> {
    reader: u8,
    calendar: Calendar,
    query: &'a [u8],
    body: &'a [u8],
}

impl<'a> Input<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut lines = bytes.splitn(2, |&byte| byte == b'\n');
        let (reader, calendar, query, body) = match (lines.next(), lines.next()) {
            (Some([b'#', reader, calendar, query @ ..]), Some(body)) => {
                (reader % 16, calendar % 16, query, body)
            }
            _ => (0, 0, &[][..], bytes),
        };
        let (zone, step) = CALENDARS[usize::from(calendar) % CALENDARS.len()];
        let zone = Zone::parse(zone).unwrap();
        Self {
            reader,
            calendar: Calendar { zone, step },
            query,
            body,
        }
    }

    /// Uploads are read from disk, where a wild offset fails differently. Only binary formats seek.
    fn source(&self) -> Source {
        if !self.body.contains(&0) {
            return Source::Memory(self.body.to_vec().into());
        }
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(self.body).unwrap();
        Source::File(Arc::new(file))
    }

    /// Zips the body's paragraphs, since a mutated archive would seldom pass its checksums.
    fn workbook(&self) -> Source {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let stored =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        let text = String::from_utf8_lossy(self.body);
        for (name, part) in WORKBOOK_PARTS.into_iter().zip(text.split("\n\n")) {
            zip.start_file(name, stored).unwrap();
            zip.write_all(part.as_bytes()).unwrap();
        }
        Source::Memory(zip.finish().unwrap().into_inner().into())
    }

    fn dataset(&self) -> Dataset {
        Dataset {
            pollutant: "pm10".into(),
            unit: "µg/m³".into(),
            calendar: self.calendar.clone(),
            first: 0,
            steps: 0,
            stations: Vec::new(),
            values: Vec::new(),
            covariates: vec![Covariate::new("wind", CovariateValues::Static(Vec::new()))],
        }
    }
}

/// Readings, stations, targets and stays, in every container.
pub fn tables(bytes: &[u8]) -> Outcome {
    let input = Input::new(bytes);
    let options: UploadOptions = serde_urlencoded::from_bytes(input.query)?;
    let dialect = Dialect {
        date_order: options.date_order,
        decimal: options.decimal,
        encoding: options.encoding.clone(),
        sheet: options.sheet.clone(),
        columns: options.columns.clone(),
    };
    let table = || Table::open(input.source(), dialect);
    let data = input.dataset();
    let units = [("altitude".into(), "m".into())].into();
    blame_the_file(match input.reader {
        1 => table().and_then(stations::read).map(drop),
        2 => table().and_then(|rows| targets::read(rows, &data, &units).map(drop)),
        3 => table().and_then(|rows| stays::read(rows, &data, &units).map(drop)),
        4 => read_readings(input.workbook(), &options, data.calendar.zone),
        _ => read_readings(input.source(), &options, data.calendar.zone),
    })
}

fn read_readings(source: Source, options: &UploadOptions, zone: Zone) -> Result<(), FormatError> {
    let known = Known {
        zone,
        stations: HashMap::from([("A".into(), 1), ("B".into(), 2)]),
        units: HashMap::from([("no2".into(), Some(Unit::parse("ug/m3")))]),
        durations: HashMap::from([(("A".into(), "no2".into()), vec![3600])]),
        latest_days: HashMap::new(),
    };
    let options = UploadOptions {
        create_stations: true,
        ..options.clone()
    };
    readings::read(source, &options, &known).map(drop)
}

/// Surfaces, GeoJSON, and the short texts of spans, schedules and time zones.
pub fn geography(bytes: &[u8]) -> Outcome {
    let input = Input::new(bytes);
    let (calendar, text) = (&input.calendar, String::from_utf8_lossy(input.body));
    match input.reader {
        1 => check_cells(&boundary::read(serde_json::from_str(&text)?)?),
        2 => boundary::read_zones(serde_json::from_str(&text)?)?
            .iter()
            .try_for_each(|(_, region)| check_cells(region)),
        3 => {
            let span = calendar.parse_span(&text)?;
            for step in [*span.start(), *span.end()] {
                assert!(!calendar.label(step).is_empty());
            }
            Ok(())
        }
        4 => {
            // Madrid's clocks go back an hour at this instant.
            let now = instant(1_729_990_800);
            assert!(next_tick(text.trim(), &calendar.zone, now)? > now);
            Ok(())
        }
        5 => {
            let zone = Zone::parse(text.trim())?;
            assert_eq!(
                Zone::parse(&String::from(zone.clone())).unwrap().label(0),
                zone.label(0)
            );
            Ok(())
        }
        _ => read_surfaces(&input),
    }
}

fn read_surfaces(input: &Input) -> Outcome {
    let mut query: HashMap<String, String> = serde_urlencoded::from_bytes(input.query)?;
    let step = query.remove("step").map(serde_json::Value::from);
    let options = surfaces::Options {
        name: query
            .remove("name")
            .or(input.body.contains(&0).then(|| "x".into())),
        time: query.remove("time"),
        step: step.map(serde_json::from_value).transpose()?,
        dialect: Dialect::default(),
    };
    let read = surfaces::read(input.source(), &options, &input.calendar.zone);
    blame_the_file(read.map(|surfaces| {
        for (summary, _) in surfaces {
            assert!(summary.min.is_finite() && summary.max.is_finite());
            assert!(summary.bbox.iter().all(|degrees| degrees.is_finite()));
        }
    }))
}

fn check_cells(region: &Region) -> Outcome {
    let grid = Grid {
        west: 0.0,
        south: 40.0,
        east: 200.0,
        north: 60.0,
        nx: 40,
        ny: 10,
    };
    let cells = region.cells(&grid)?;
    assert!(cells.is_sorted_by(|a, b| a < b));
    assert!(cells.iter().all(|&cell| cell < grid.cells()));
    Ok(())
}

/// The service answers a failure of its own disk with a 500, which no file may cause.
fn blame_the_file(outcome: Result<(), FormatError>) -> Outcome {
    assert!(!matches!(outcome, Err(FormatError::Io(_))), "{outcome:?}");
    Ok(outcome?)
}

//! Rows of one reading each, made from a file's own rows as its description says.

use std::collections::BTreeMap;

use csv::StringRecord;

use super::template::{Head, Slot, Template};
use super::words::capture;
use super::{CATALOGUE, Description, Hints, recognise};
use crate::formats::columns::{Column, END, END_DATE, Mapping, plain};
use crate::formats::error::FormatError;
use crate::formats::numbers::typed;
use crate::formats::table::{Rows, check_width, clean};

/// The most columns in a file that has one per station.
const MAX_WIDTH: usize = 5000;
pub const FIELDS: [&str; 11] = [
    "station",
    "time",
    "interval_end",
    "variable",
    "unit",
    "instrument",
    "duration",
    "status",
    "lon",
    "lat",
    "station_name",
];

/// How a file was recast.
#[derive(Clone)]
pub struct Shape {
    pub description: &'static Description,
    /// What each of the file's headings was used for.
    pub uses: BTreeMap<String, Option<String>>,
    /// The columns are hours numbered from 1 to 24.
    pub has_ending_hours: bool,
    /// The file's own columns that make up the time.
    pub time_columns: Vec<Column>,
}

/// What makes the reading of one column of values.
struct Recipe {
    column: usize,
    fields: Vec<Option<Template>>,
    skips: Vec<Template>,
}

pub struct Reshaped {
    rows: Box<dyn Rows>,
    description: &'static Description,
    columns: Vec<Column>,
    recipes: Vec<Recipe>,
    row: StringRecord,
    next: usize,
    cell: String,
}

type Recast = (Box<dyn Rows>, Vec<String>, Option<Shape>);

impl Reshaped {
    /// The rows and headings to read. A plain table's come back as they are.
    pub fn apply(
        rows: Box<dyn Rows>,
        headings: Vec<String>,
        mapping: &Mapping,
        hints: &Hints,
    ) -> Result<Recast, FormatError> {
        if headings.len() > MAX_WIDTH {
            return Err(FormatError::TooLarge(format!(
                "the table has more than {MAX_WIDTH} columns"
            )));
        }
        let may_detect = mapping.is_empty() && hints.variable.is_none();
        let mapping = mapping.with_interval(&headings);
        let columns: Vec<_> = headings.iter().map(|one| mapping.column(one)).collect();
        let mut titles = rows.titles().to_vec();
        titles.retain(|row| row.iter().any(|cell| !cell.trim().is_empty()));
        let keys = headings.iter().map(|heading| plain(heading)).collect();
        let head = Head {
            columns: &columns,
            keys,
            titles: &titles,
        };
        let hours = hour_columns(&head.keys);
        let has = |name: &str| columns.iter().any(|column| column.name == name);
        let has_station = has("station") || hints.has_station;
        let description = match recognise(&headings, &titles, hints.source.as_deref(), may_detect)?
        {
            Some(description) => description,
            None if hours.is_some() && has_station && (has("date") || has("time")) => {
                &CATALOGUE.per_hour
            }
            None if hints.variable.is_some() && !has_station => &CATALOGUE.per_station,
            None if hints.variable.is_some() => {
                let cause = "variable= is for files with a column per station or per hour; name a column with columns=pm10:HEADING";
                return Err(FormatError::Invalid(cause.into()));
            }
            None => return Ok((rows, headings, None)),
        };
        let is_hourly = description.values == ["#hour"];
        let hours = hours.filter(|_| is_hourly);
        let has_ending_hours = hours.as_ref().is_some_and(|(_, is_ending)| *is_ending);
        let slots = hours.map_or_else(|| value_columns(description, &columns), |(slots, _)| slots);
        let recipes: Vec<_> = slots
            .iter()
            .map(|slot| Recipe::new(description, &head, slot, hints))
            .collect();
        let Some(first) = recipes.first() else {
            return Err(FormatError::Invalid(format!(
                "the file looks like {}, but has no column of values; if it is something else, set source=plain",
                description.name
            )));
        };
        if first.field("variable").is_none() {
            return Err(FormatError::Invalid(
                "the file does not say what was measured; set variable, as in variable=pm10".into(),
            ));
        }
        let is_filled = |field| recipes.iter().any(|recipe| recipe.field(field).is_some());
        let fields = FIELDS.map(|field| if is_filled(field) { field } else { "" });
        let recast = fields
            .into_iter()
            .chain(["value", "skip_because"])
            .map(str::to_owned)
            .collect();
        let times = first.field("time").into_iter().flat_map(Template::columns);
        let shape = Shape {
            description,
            uses: uses(&columns, &recipes),
            has_ending_hours,
            time_columns: times.filter_map(|at| columns.get(at).cloned()).collect(),
        };
        let reshaped = Self {
            rows,
            description,
            columns,
            next: recipes.len(),
            recipes,
            row: StringRecord::new(),
            cell: String::new(),
        };
        Ok((Box::new(reshaped), recast, Some(shape)))
    }

    /// Moves past empty rows and footers.
    fn advance(&mut self) -> Result<bool, FormatError> {
        while self.rows.read(&mut self.row)? {
            let mut cells = self.row.iter().map(str::trim);
            let is_dated = cells
                .next()
                .is_some_and(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
            if is_dated || cells.any(|cell| !cell.is_empty()) {
                let (noun, number) = self.rows.place();
                check_width(&self.row, &self.columns)
                    .map_err(|cause| FormatError::Invalid(format!("{noun} {number}: {cause}")))?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Rows for Reshaped {
    fn read(&mut self, out: &mut StringRecord) -> Result<bool, FormatError> {
        if self.next == self.recipes.len() {
            if !self.advance()? {
                return Ok(false);
            }
            self.next = 0;
        }
        let recipe = &mut self.recipes[self.next];
        self.next += 1;
        out.clear();
        for field in &mut recipe.fields {
            self.cell.clear();
            if let Some(template) = field {
                template.fill(&self.row, &mut self.cell);
            }
            out.push_field(&self.cell);
        }
        let value = self.row.get(recipe.column).unwrap_or_default();
        match self.description.decimal_comma {
            true => out.push_field(&typed(clean(value).replace(',', "."))),
            false => out.push_field(value),
        }
        self.cell.clear();
        for skip in &mut recipe.skips {
            if self.cell.is_empty() {
                skip.fill(&self.row, &mut self.cell);
            }
        }
        out.push_field(&self.cell);
        Ok(true)
    }

    fn place(&self) -> (&'static str, u64) {
        self.rows.place()
    }
}

impl Recipe {
    fn new(description: &'static Description, head: &Head, slot: &Slot, hints: &Hints) -> Self {
        let bind = |text: &'static String| Template::bind(text, head, slot);
        let fields = FIELDS.map(|field| {
            let text = description.row.get(field);
            match (field, text.and_then(bind)) {
                ("variable", None) => hints.variable.as_deref().map(Template::fixed),
                // A title gives a station's long name, for which the sender may have an id.
                ("station", _)
                    if hints.has_station && text.is_some_and(|text| text.starts_with("{@")) =>
                {
                    None
                }
                (_, template) => template,
            }
        });
        Self {
            column: slot.column,
            fields: fields.into(),
            skips: description.skip.iter().filter_map(bind).collect(),
        }
    }

    fn field(&self, name: &str) -> Option<&Template> {
        self.fields[FIELDS.iter().position(|field| *field == name)?].as_ref()
    }
}

fn value_columns(description: &Description, columns: &[Column]) -> Vec<Slot> {
    let slots = columns.iter().enumerate().filter_map(|(at, column)| {
        let fits = |pattern: &String| capture(pattern, &column.heading);
        let is_excepted = ["", END, END_DATE].contains(&column.name.as_str())
            || description
                .except
                .iter()
                .any(|pattern| fits(pattern).is_some());
        let pattern = description
            .values
            .iter()
            .find(|pattern| fits(pattern).is_some())?;
        (!(pattern == "*" && (is_excepted || column.has_role()))).then(|| Slot {
            column: at,
            caught: fits(pattern).unwrap_or_default().to_owned(),
            hour: None,
        })
    });
    slots.collect()
}

/// The columns of a day's hours, such as `H01` or `13:00`, and whether they run from 1 to 24.
fn hour_columns(keys: &[String]) -> Option<(Vec<Slot>, bool)> {
    let number = |key: &str| {
        let digits = key
            .trim_start_matches("hour")
            .trim_start_matches(['h', '_']);
        digits
            .trim_end_matches("_00")
            .trim_end_matches('h')
            .parse::<usize>()
            .ok()
    };
    let numbered = keys
        .iter()
        .enumerate()
        .filter_map(|(at, key)| Some((at, number(key)?)));
    let numbered: Vec<_> = numbered.collect();
    let first = numbered.first()?.1;
    let is_day = first <= 1 && numbered.iter().map(|one| one.1).eq(first..first + 24);
    let slots = numbered
        .iter()
        .enumerate()
        .map(|(hour, &(column, _))| Slot {
            column,
            caught: String::new(),
            hour: Some(hour),
        });
    is_day.then(|| (slots.collect(), first == 1))
}

fn uses(columns: &[Column], recipes: &[Recipe]) -> BTreeMap<String, Option<String>> {
    let mut uses = BTreeMap::new();
    for recipe in recipes {
        uses.insert(recipe.column, "value");
        let fields = recipe
            .fields
            .iter()
            .zip(FIELDS)
            .filter_map(|(template, field)| Some((template.as_ref()?, field)));
        for (template, field) in fields.chain(recipe.skips.iter().map(|skip| (skip, "filter"))) {
            for column in template.columns() {
                uses.entry(column).or_insert(field);
            }
        }
    }
    let named = columns
        .iter()
        .enumerate()
        .filter(|(_, column)| !column.heading.is_empty());
    named
        .map(|(at, column)| {
            (
                column.heading.clone(),
                uses.get(&at).map(|&field| field.to_owned()),
            )
        })
        .collect()
}

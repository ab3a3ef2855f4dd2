//! Decodes the plain columns of a Parquet file. Lists, maps and groups are named in a note.

use std::fmt::Display;
use std::io::{Read, SeekFrom};
use std::thread;

use jiff::Timestamp;
use jiff::tz::Offset;
use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::error::{FormatError, quoted_list};
use super::numbers::typed;
use super::source::{MAX_TEXT_BYTES, Source, too_much_text};
use super::unpacked::Unpacked;

/// A row group's pages may all be in memory at once.
const MAX_GROUP_MIB: i64 = 256;
/// Columns and the groups that nest them.
const MAX_SCHEMA_FIELDS: u64 = 4000;
/// The library copies a group's name for every column within it.
const MAX_SCHEMA_KIB: u64 = 256;
/// The library recurses once for each level of nesting, and an overflow would end the process.
const STACK_BYTES: usize = MAX_SCHEMA_FIELDS as usize * (16 << 10);

pub(super) fn unpack(source: &Source) -> Result<(Source, Option<String>), FormatError> {
    let damaged = || unreadable("it is damaged or cut short");
    let top = footer_top(source).ok_or_else(damaged)?;
    let fields = schema_fields(&top).ok_or_else(damaged)?;
    if fields > MAX_SCHEMA_FIELDS {
        return Err(FormatError::TooLarge(format!(
            "the Parquet schema has {fields} fields, but the limit is {MAX_SCHEMA_FIELDS}"
        )));
    }
    let source = source.clone();
    let decoder = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            ParquetMetaDataReader::decode_schema(&top).map_err(|_| {
                unreadable(format!(
                    "its schema is damaged, or over the limit of {MAX_SCHEMA_KIB} KiB"
                ))
            })?;
            match source {
                Source::Memory(bytes) => decode(bytes),
                Source::File(file) => decode(file.reopen()?),
            }
        })?;
    // The library panics on some damaged files, and on types that it does not know.
    decoder
        .join()
        .unwrap_or_else(|_| Err(unreadable("it is damaged, or has a column of a rare type")))
}

/// As much of the footer as a schema may fill.
fn footer_top(source: &Source) -> Option<Vec<u8>> {
    let (mut file, mut length, mut top) = (source.raw().ok()?, [0; 4], Vec::new());
    file.seek(SeekFrom::End(-8)).ok()?;
    file.read_exact(&mut length).ok()?;
    let footer = -8 - i64::from(u32::from_le_bytes(length));
    file.seek(SeekFrom::End(footer)).ok()?;
    file.take(MAX_SCHEMA_KIB << 10).read_to_end(&mut top).ok()?;
    Some(top)
}

/// The footer, in Thrift's compact encoding, opens with a version and the list of the schema's root and fields.
fn schema_fields(footer: &[u8]) -> Option<u64> {
    let count = match *footer.first_chunk::<9>()? {
        [0x15, 0..0x80, 0x19, 0xf0..=0xff, varint @ ..] => {
            let last = varint.iter().position(|&byte| byte < 0x80)?;
            let digits = varint[..=last].iter().rev();
            digits.fold(0, |count, byte| count << 7 | u64::from(byte & 0x7f))
        }
        [0x15, 0..0x80, 0x19, short, ..] => u64::from(short >> 4),
        _ => return None,
    };
    count.checked_sub(1)
}

fn decode(file: impl ChunkReader + 'static) -> Result<(Source, Option<String>), FormatError> {
    let reader = SerializedFileReader::new(file).map_err(unreadable)?;
    let rows = count_rows(reader.metadata())?;
    let schema = reader.metadata().file_metadata().schema();
    let (columns, nested): (Vec<_>, Vec<_>) =
        schema.get_fields().iter().cloned().partition(|column| {
            column.is_primitive() && column.get_basic_info().repetition() != Repetition::REPEATED
        });
    if columns.is_empty() {
        return Err(unreadable("it has no column of text, numbers or times"));
    }
    let mut table = Unpacked::new(rows, columns.len())?;
    for column in &columns {
        table.cell(column.name())?;
    }
    table.end_row()?;
    let projection = Type::group_type_builder(schema.name()).with_fields(columns.clone());
    let projection = projection.build().map_err(unreadable)?;
    for row in reader.get_row_iter(Some(projection)).map_err(unreadable)? {
        for ((_, field), column) in row.map_err(unreadable)?.get_column_iter().zip(&columns) {
            table.cell(&text(field, column))?;
        }
        table.end_row()?;
    }
    let note = (!nested.is_empty()).then(|| {
        let names = quoted_list(nested.iter().map(|column| column.name()));
        format!("columns of lists, maps or groups were not read: {names}")
    });
    Ok((table.finish()?, note))
}

/// Refuses a file whose footer says that it expands past a limit.
fn count_rows(metadata: &ParquetMetaData) -> Result<u64, FormatError> {
    let (mut rows, mut total) = (0_u64, 0);
    for group in metadata.row_groups() {
        let sizes = group.columns().iter();
        let size = sizes.fold(0_i64, |sum, column| {
            sum.saturating_add(column.uncompressed_size().max(0))
        });
        if size > MAX_GROUP_MIB << 20 {
            return Err(FormatError::TooLarge(format!(
                "a row group expands to more than {MAX_GROUP_MIB} MiB; write smaller groups"
            )));
        }
        total += size as usize;
        if total > MAX_TEXT_BYTES {
            return Err(too_much_text().into());
        }
        rows = rows.saturating_add(group.num_rows() as u64);
    }
    Ok(rows)
}

fn text(field: &Field, column: &Type) -> String {
    let info = column.get_basic_info();
    // The older annotations mean UTC. The still older 96-bit times have none, and name no clock.
    let (is_utc, is_nanos) = match info.logical_type_ref() {
        Some(LogicalType::Timestamp(time)) => {
            (time.is_adjusted_to_u_t_c, time.unit == TimeUnit::NANOS)
        }
        _ => (info.converted_type() != ConvertedType::NONE, false),
    };
    let clock = |second| Timestamp::from_second(second).map(|time| Offset::UTC.to_datetime(time));
    let stamp = |count: i64, per_second| match clock(count.div_euclid(per_second)) {
        Ok(clock) => format!("{clock}{}", if is_utc { "Z" } else { "" }),
        Err(_) => count.to_string(),
    };
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        Field::Bytes(bytes) => bytes.as_utf8().unwrap_or_default().to_owned(),
        Field::Float(number) => typed(number),
        Field::Double(number) => typed(number),
        Field::Decimal(_) => typed(field.to_string().trim_end_matches('.')),
        Field::Date(days) => clock(i64::from(*days) * 86_400)
            .map_or_else(|_| days.to_string(), |clock| clock.date().to_string()),
        Field::TimestampMillis(count) => stamp(*count, 1_000),
        Field::TimestampMicros(count) => stamp(*count, 1_000_000),
        Field::Long(count) if is_nanos => stamp(*count, 1_000_000_000),
        other => other.to_string(),
    }
}

fn unreadable(cause: impl Display) -> FormatError {
    FormatError::Invalid(format!(
        "the Parquet file cannot be read: {:.200}",
        cause.to_string()
    ))
}

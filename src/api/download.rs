//! Replies that are files, with a type and a name.

use axum::http::header;
use axum::response::{IntoResponse, Response};

pub const CSV_TYPE: &str = "text/csv; charset=utf-8";

#[derive(Clone, Copy)]
pub enum FileType {
    Csv,
    GeoJson,
    GeoTiff,
    Png,
}

pub fn file(name: &str, kind: FileType, bytes: Vec<u8>) -> Response {
    let (disposition, extension, content_type) = match kind {
        FileType::Csv => ("attachment", "csv", CSV_TYPE),
        FileType::GeoJson => ("attachment", "geojson", "application/geo+json"),
        FileType::GeoTiff => ("attachment", "tif", "image/tiff; application=geotiff"),
        FileType::Png => ("inline", "png", "image/png"),
    };
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let headers = [
        (header::CONTENT_TYPE, content_type.into()),
        (
            header::CONTENT_DISPOSITION,
            format!("{disposition}; filename=\"{name}.{extension}\""),
        ),
    ];
    (headers, bytes).into_response()
}

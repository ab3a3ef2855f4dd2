//! Users' files in, and tables, grids and features out.

mod agencies;
pub mod boundary;
pub mod colours;
pub mod columns;
mod delimited;
pub mod error;
pub mod exceedance;
pub mod features;
pub mod grids;
pub mod gzip;
mod json;
mod numbers;
mod parquet;
pub mod png;
pub mod readings;
pub mod scratch;
pub mod source;
pub mod spreadsheet;
pub mod stamps;
pub mod stations;
pub mod stays;
pub mod surfaces;
pub mod table;
pub mod targets;
#[cfg(test)]
mod tests;
mod unpacked;
mod workbook;

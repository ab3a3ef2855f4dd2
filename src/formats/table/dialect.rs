//! The conventions in which a file is written.

use serde::Deserialize;
use utoipa::ToSchema;

use crate::formats::stamps::DateOrder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub(in crate::formats) fn symbol(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// What a user may say about a file that the file does not settle itself.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub date_order: Option<DateOrder>,
    pub decimal: Option<DecimalMark>,
    pub encoding: Option<String>,
    pub sheet: Option<String>,
    /// Pairs such as `station:Messort,pm10:Feinstaub`.
    pub columns: Option<String>,
}

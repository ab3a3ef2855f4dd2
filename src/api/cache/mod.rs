//! Makes repeated requests cheap.
//!
//! [`Results`] computes a reply once, and is reached only after the caller's access is checked.
//! [`Recent`] skips even that check for a moment. [`deliver`] applies HTTP's validators, ranges and compression.

mod delivery;
mod recent;
mod representation;
mod results;

pub use delivery::{LocalStream, Wishes, deliver};
pub use recent::{Recent, Repeated};
pub use representation::Representation;
pub use results::{Results, Slot, Version};

use axum::http::HeaderName;

/// Says whether a reply was computed for this request (RFC 9211).
pub const CACHE_STATUS: HeaderName = HeaderName::from_static("cache-status");
pub const HIT: &str = "hazefield; hit";

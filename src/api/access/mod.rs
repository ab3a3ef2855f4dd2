//! Who may do what, and how much of it. Every request to the API passes [`gate`] before its handler.

pub mod address;
pub mod anonymous;
mod caller;
mod gate;
mod key;
mod rates;
mod rules;
pub mod slots;

pub use caller::Caller;
pub use gate::{Gatekeeper, gate};
pub use key::{KeyDigest, fresh_key};
pub use rules::describe;

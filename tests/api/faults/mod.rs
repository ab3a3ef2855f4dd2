//! Real processes that are killed, frozen and left without room.

mod deployment;
mod kills;
mod outages;

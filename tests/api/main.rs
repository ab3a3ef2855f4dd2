//! Tests of the service over HTTP, against a real Postgres. The modules mirror the URLs.

mod app;
mod networks;
mod readings;
mod service;
mod snapshot;

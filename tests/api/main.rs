//! Tests of the service over HTTP, against a real Postgres. The modules mirror the URLs.

mod access;
mod app;
mod averages;
mod backups;
#[cfg(target_os = "linux")]
mod caching;
mod commands;
mod compliance;
mod containers;
mod covariates;
mod coverage;
mod engines;
mod episodes;
mod exceedances;
mod exposures;
#[cfg(target_os = "linux")]
mod faults;
mod fits;
mod forecasts;
mod fuzz_seeds;
mod gis;
mod hourly;
mod idempotency;
mod indices;
mod jobs;
mod keys;
mod layers;
mod limits;
mod limits_page;
mod live;
mod maps;
mod networks;
#[cfg(feature = "page")]
mod page;
mod predictions;
mod readings;
mod releases;
mod revisions;
mod secrets;
mod service;
mod simulations;
mod snapshot;
mod sources;
mod standards;
mod tiles;
mod validations;
mod variograms;

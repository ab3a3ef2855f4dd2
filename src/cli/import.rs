//! `hazefield import`: streams files to a running service, and prints what it understood.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use futures_util::TryStreamExt;
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Body, Method, RequestBuilder};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::fs::File;
use tokio_util::io::ReaderStream;

use super::client::{Client, Destination, accepted, name_and_value, progress_bar, say, send, text};
use crate::settings::Settings;

const CHUNK_BYTES: usize = 1 << 18;
const COUNTS: [&str; 4] = ["inserted", "updated", "unchanged", "skipped"];

#[derive(Args)]
pub struct Import {
    /// Files of readings. Each is stored whole or not at all, and the first refusal ends the command
    #[arg(required_unless_present = "stations", value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    /// Create the network with this clock: a name such as Europe/Madrid, or an offset such as -05:00
    #[arg(long, allow_hyphen_values = true, value_name = "ZONE")]
    time_zone: Option<String>,
    /// A table of stations (station, lon, lat) to send first, for readings without positions
    #[arg(long, value_name = "FILE")]
    stations: Option<PathBuf>,
    /// Report what would happen, and keep nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: ReadingOptions,
    /// Any other upload option of the API
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
}

/// The service checks these, so they are passed on as text.
#[derive(Args, Serialize)]
#[command(next_help_heading = "How to read the readings")]
struct ReadingOptions {
    /// The pollutants' unit, where the file states none
    #[arg(long)]
    unit: Option<String>,
    /// The temperature at which gases convert between ppb and µg/m³
    #[arg(long, value_name = "CELSIUS")]
    reference_temperature: Option<String>,
    /// The station of every row, for a file without that column
    #[arg(long)]
    station: Option<String>,
    /// Which end of its interval a time marks: start or end
    #[arg(long)]
    stamps: Option<String>,
    /// How long each reading lasts, such as 15m, 1h or 1d
    #[arg(long)]
    duration: Option<String>,
    /// dmy or mdy
    #[arg(long)]
    date_order: Option<String>,
    /// The decimal mark: point or comma
    #[arg(long)]
    decimal: Option<String>,
    /// The text's encoding, such as windows-1252
    #[arg(long)]
    encoding: Option<String>,
    /// The sheet to read, for a workbook in which several hold data
    #[arg(long)]
    sheet: Option<String>,
    /// What headings mean, as in station:Messort,pm10:Feinstaub
    #[arg(long)]
    columns: Option<String>,
}

impl Import {
    pub async fn run(self, settings: Settings) -> anyhow::Result<()> {
        for path in self.stations.iter().chain(&self.files) {
            let found = path.metadata().context(format!("cannot read {path:?}"))?;
            ensure!(
                !found.is_dir(),
                "{path:?} is a folder: name the files in it"
            );
        }
        let client = self.destination.connection.connect(&settings).await?;
        let name = &self.destination.network;
        match (client.find_network(name).await?, &self.time_zone) {
            (None, None) => bail!("there is no network {name:?}: give --time-zone to create it"),
            (None, Some(zone)) if self.dry_run => return self.rehearse(&client, zone).await,
            (None, Some(zone)) => {
                create_network(&client, name, zone).await?;
                say(format!("Created network {name} in time zone {zone}"))?;
            }
            (Some(network), Some(zone)) => ensure!(
                text(&network["time_zone"]).eq_ignore_ascii_case(zone),
                "--time-zone is {zone}, but network {name} has {}: leave it out, or name another --network",
                text(&network["time_zone"])
            ),
            (Some(_), None) => {}
        }
        self.send_files(&client, name, self.dry_run).await
    }

    /// Files can only be read against a network, so a dry run for a new one borrows a scratch network.
    async fn rehearse(&self, client: &Client, zone: &str) -> anyhow::Result<()> {
        let scratch = format!("dry-run-{:016x}", rand::random::<u64>());
        create_network(client, &scratch, zone).await?;
        let outcome = tokio::select! {
            outcome = self.send_files(client, &scratch, false) => outcome,
            _ = tokio::signal::ctrl_c() => Err(anyhow!("interrupted")),
        };
        let removal = client.request(Method::DELETE, &["v1", "networks", &scratch]);
        accepted(removal.send().await?).await?;
        outcome
    }

    async fn send_files(
        &self,
        client: &Client,
        network: &str,
        stations_dry: bool,
    ) -> anyhow::Result<()> {
        let post = |table, dry_run: bool| {
            let request = client.request(Method::POST, &["v1", "networks", network, table]);
            request.query(&[("dry_run", dry_run)])
        };
        let advice = match stations_dry && self.stations.is_some() {
            true => "a dry run stores no stations, so import --stations by itself first",
            false => {
                "give a table that lists it as --stations FILE, or add it without a position with --set create_stations=true"
            }
        };
        if let Some(path) = &self.stations {
            send_file(post("stations", stations_dry), path, "stations", advice).await?;
        }
        for path in &self.files {
            let request = post("readings", self.dry_run).query(&self.options);
            send_file(request.query(&self.set), path, "readings", advice).await?;
        }
        if self.dry_run {
            say("This was a dry run: nothing is stored.")?;
        }
        Ok(())
    }
}

/// `advice` replaces the service's on an unknown station, which is in the API's terms.
async fn send_file(
    request: RequestBuilder,
    path: &Path,
    contents: &str,
    advice: &str,
) -> anyhow::Result<()> {
    let name = text(&path.to_string_lossy().into());
    let report = stream(request, path, &name).await.map_err(|error| {
        match error.to_string().rsplit_once("; ") {
            Some((cause, theirs)) if theirs.ends_with("create_stations=true") => {
                anyhow!("{cause}; {advice}")
            }
            _ => error,
        }
    });
    let report = report.context(name.clone())?;
    let counts = COUNTS.map(|count| format!("{} {count}", report[count]));
    say(format!("{name}: {contents}: {}", counts.join(", ")))?;
    for (field, value) in report.as_object().into_iter().flatten() {
        if COUNTS.contains(&field.as_str()) || field == "dry_run" || value.is_null() {
            continue;
        }
        let lines = match (field.as_str(), value) {
            ("notes", Value::Array(notes)) => notes.iter().map(text).collect(),
            _ => vec![text(value)],
        };
        for line in lines.iter().filter(|line| !line.is_empty()) {
            say(format!("  {:<16} {line}", field.replace('_', " ")))?;
        }
    }
    Ok(())
}

async fn create_network(client: &Client, name: &str, zone: &str) -> anyhow::Result<Value> {
    let request = client.request(Method::PUT, &["v1", "networks", name]);
    send(request.json(&json!({"time_zone": zone}))).await
}

async fn stream(mut request: RequestBuilder, path: &Path, name: &str) -> anyhow::Result<Value> {
    let file = File::open(path).await?;
    let found = file.metadata().await?;
    // A pipe has no length. With one, the service can refuse a file that is too large at once.
    if found.is_file() {
        request = request.header(CONTENT_LENGTH, found.len());
    }
    let template = "{spinner} {prefix} {wide_bar} {bytes}/{total_bytes} {elapsed}";
    let bar = progress_bar(found.len(), template)?.with_prefix(name.to_owned());
    let sent = bar.clone();
    let chunks = ReaderStream::with_capacity(file, CHUNK_BYTES)
        .inspect_ok(move |chunk| sent.inc(chunk.len() as u64));
    let report = send(request.body(Body::wrap_stream(chunks))).await;
    bar.finish_and_clear();
    report
}

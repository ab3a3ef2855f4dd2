//! `hazefield fit`: fits a model on a running service, prints its summary, and can save a map.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use reqwest::Method;
use serde::Serialize;
use serde_json::Value;

use super::client::{
    BAR_STEPS, Client, Destination, accepted, name_and_value, progress_bar, say, text,
};
use crate::settings::Settings;

const SUMMARIES: [&str; 6] = ["mean", "sd", "lower", "upper", "ess", "rhat"];

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    fields: Fields,
    /// Any other field of a fit, with text or JSON as its value: 'fixed={"range_km": 150}'
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
    /// Save a map to this file, in the format that its ending names, such as .csv or .tif
    #[arg(long, value_name = "FILE", value_parser = map_file)]
    map: Option<(PathBuf, String)>,
    #[command(flatten)]
    map_options: MapOptions,
}

/// The service checks these, and fills in the defaults.
#[derive(Args, Serialize)]
struct Fields {
    /// What to model, such as pm10
    pollutant: String,
    /// Such as day or hour [default: day]
    #[arg(long)]
    step: Option<String>,
    /// The first date or time [default: the first reading]
    #[arg(long)]
    from: Option<String>,
    /// The last date or time [default: the last reading]
    #[arg(long)]
    to: Option<String>,
    /// [default: multiscale]
    #[arg(long)]
    model: Option<String>,
    /// Station attributes, other variables or surfaces, separated by commas
    #[arg(long, value_delimiter = ',')]
    covariates: Vec<String>,
    /// Makes the fit repeatable
    #[arg(long)]
    seed: Option<u64>,
}

#[derive(Args, Serialize)]
#[group(requires = "map", multiple = true)]
#[command(next_help_heading = "The map")]
struct MapOptions {
    /// Its day or hour [default: the last of the data]
    #[arg(long, visible_alias = "time")]
    date: Option<String>,
    /// west,south,east,north [default: around the stations]
    #[arg(long, allow_hyphen_values = true)]
    bbox: Option<String>,
    /// The side of a cell
    #[arg(long)]
    resolution_km: Option<f64>,
    /// Add the probability of a value above this
    #[arg(long)]
    threshold: Option<f64>,
    /// Add the probability of each category of an index, such as us-aqi
    #[arg(long)]
    index: Option<String>,
}

fn map_file(text: &str) -> Result<(PathBuf, String), &'static str> {
    let path = Path::new(text);
    let ending = path.extension().ok_or("it needs an ending, such as .csv")?;
    let format = match ending.to_string_lossy().to_lowercase().as_str() {
        "tif" | "tiff" => "geotiff".to_owned(),
        other => other.to_owned(),
    };
    Ok((path.into(), format))
}

impl Fit {
    pub async fn run(mut self, settings: Settings) -> anyhow::Result<()> {
        let client = self.destination.connection.connect(&settings).await?;
        let id = client.submit_fit(&self.request()?).await?;
        say(format!("Fit {}", client.url(&["v1", "fits", &id])))?;
        let bar = progress_bar(BAR_STEPS, "{spinner} {msg} {wide_bar} {percent}% {elapsed}")?;
        let fit = client.await_fit(&id, &bar).await?;
        bar.finish_and_clear();
        print_summary(&fit)?;
        if let Some((path, format)) = &self.map {
            let options = &mut self.map_options;
            let date = options.date.get_or_insert_with(|| text(&fit["to"])).clone();
            save_map(&client, &id, options, format, path)
                .await
                .context("the fit is kept, but its map was not saved")?;
            say(format!("Saved the map of {date} to {}", path.display()))?;
        }
        Ok(())
    }

    fn request(&self) -> anyhow::Result<Value> {
        let mut request: serde_json::Map<_, _> =
            serde_json::from_value(serde_json::to_value(&self.fields)?)?;
        request.retain(|_, value| !value.is_null());
        request.insert("network".into(), self.destination.network.as_str().into());
        for (name, value) in &self.set {
            let value = serde_json::from_str(value).unwrap_or_else(|_| value.as_str().into());
            request.insert(name.clone(), value);
        }
        Ok(request.into())
    }
}

async fn save_map(
    client: &Client,
    id: &str,
    options: &MapOptions,
    format: &str,
    path: &Path,
) -> anyhow::Result<()> {
    let request = client.request(Method::GET, &["v1", "fits", id, "map"]);
    let reply = request.query(options).query(&[("format", format)]).send();
    let map = accepted(reply.await?).await?.bytes().await?;
    let written = tokio::fs::write(path, map).await;
    written.context(format!("cannot write {path:?}"))
}

fn print_summary(fit: &Value) -> anyhow::Result<()> {
    let [readings, unit, stations, from, to, seed] =
        ["readings", "unit", "stations", "from", "to", "seed"].map(|field| text(&fit[field]));
    let [model, pollutant] = ["model", "pollutant"].map(|field| text(&fit["request"][field]));
    say(format!(
        "{model} on {readings} values of {pollutant} ({unit}) at {stations} stations, {from} to {to}, seed {seed}"
    ))?;
    let row = |name: &str, cells: [String; 6]| {
        let cells = cells.map(|cell| format!("{cell:>11}"));
        say(format!("  {name:<24}{}", cells.concat()))
    };
    if let Some(parameters) = fit["parameters"].as_object().filter(|all| !all.is_empty()) {
        row("parameter", SUMMARIES.map(String::from))?;
        for (name, summary) in parameters {
            let cells = SUMMARIES.map(|field| summary[field].as_f64().map_or("-".into(), rounded));
            row(&text(&name.as_str().into()), cells)?;
        }
    }
    for note in fit["notes"].as_array().into_iter().flatten() {
        say(text(note))?;
    }
    say(match fit["converged"].as_bool() {
        Some(false) => "NOT CONVERGED: the numbers of this fit may be wrong.",
        _ => "Converged.",
    })
}

/// Four significant digits, or the whole number.
fn rounded(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e7 => format!("{number:.*}", (3.0 - size.log10().floor()) as usize),
        _ => format!("{number:.2e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::map_file;

    #[test]
    fn a_files_ending_names_the_format() {
        for (file, format) in [
            ("a.CSV", "csv"),
            ("a.tif", "geotiff"),
            ("a.TIFF", "geotiff"),
        ] {
            assert_eq!(map_file(file).unwrap().1, format);
        }
    }
}

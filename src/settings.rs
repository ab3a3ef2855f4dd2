//! Settings: the built-in defaults, then the user's file, then the environment.

use std::net::{IpAddr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use anyhow::Context;
use config::{Config, ConfigBuilder, Environment, File, FileFormat, builder::DefaultState};
use ipnet::IpNet;
use serde::{Deserialize, Deserializer, de::Error};

use crate::air::indices::Indices;
use crate::air::standards::Standards;

const STANDARDS: &str = include_str!("../config/standards.toml");
const INDICES: &str = include_str!("../config/indices.toml");
const DEFAULTS: &str = include_str!("../config/default.toml");
pub const MIB: usize = 1 << 20;

/// Text that must not reach a log.
#[derive(Clone, Deserialize)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("<secret>")
    }
}

/// `config/default.toml` explains each field.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub listen: SocketAddr,
    data_dir: Option<PathBuf>,
    pub api_key: Option<Secret>,
    pub database: DatabaseSettings,
    pub worker: WorkerSettings,
    pub cache: CacheSettings,
    pub limits: Limits,
    pub page: PageSettings,
    pub standards: Standards,
    pub indices: Indices,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DatabaseSettings {
    pub url: Option<Secret>,
    pub max_connections: NonZeroU32,
    pub wait_seconds: NonZeroU16,
}

impl DatabaseSettings {
    pub fn wait(&self) -> Duration {
        Duration::from_secs(self.wait_seconds.get().into())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkerSettings {
    pub concurrency: NonZeroU16,
    pub threads: u16,
    pub low_priority: bool,
    pub short_job_seconds: u16,
    pub silence_seconds: NonZeroU16,
    pub max_attempts: NonZeroU16,
}

impl WorkerSettings {
    pub fn silence(&self) -> Duration {
        Duration::from_secs(self.silence_seconds.get().into())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheSettings {
    pub fits_mib: u32,
    pub results_mib: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PageSettings {
    pub base_map_url: Option<TileUrl>,
    pub base_map_attribution: String,
}

/// A template for the addresses of web-map tiles.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct TileUrl {
    template: String,
    origin: String,
}

impl TileUrl {
    pub fn template(&self) -> &str {
        &self.template
    }

    /// The scheme, host and port, as a content security policy spells them.
    pub fn origin(&self) -> &str {
        &self.origin
    }
}

impl TryFrom<String> for TileUrl {
    type Error = String;

    fn try_from(template: String) -> Result<Self, String> {
        let origin = || {
            let (scheme, rest) = template.split_once("://")?;
            let (host, path) = rest.split_once('/')?;
            let domain = host.strip_prefix("{s}.").unwrap_or(host);
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ".-:".contains(letter);
            let is_valid = ["http", "https"].contains(&scheme)
                && !domain.is_empty()
                && domain.chars().all(is_plain)
                && ["{z}", "{x}", "y}"].iter().all(|part| path.contains(part));
            is_valid.then(|| format!("{scheme}://{}", host.replace("{s}", "*")))
        };
        let origin = origin().ok_or_else(|| {
            format!("{template:?} must look like https://tiles.example.org/{{z}}/{{x}}/{{y}}.png")
        })?;
        Ok(Self { template, origin })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub json_mib: u16,
    pub upload_mib: u16,
    pub queued_jobs: u32,
    pub key_requests_per_second: NonZeroU32,
    pub anonymous_requests_per_second: NonZeroU32,
    #[serde(deserialize_with = "proxies")]
    pub trusted_proxies: Vec<IpNet>,
    pub key_slots: u16,
    pub anonymous_slots: u16,
    pub slot_wait_seconds: u16,
    pub connections: NonZeroU16,
    pub connections_per_address: NonZeroU16,
    pub header_seconds: NonZeroU16,
    pub stall_seconds: NonZeroU16,
}

/// Addresses and ranges in one text, which the environment can hold as well as a file.
fn proxies<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<IpNet>, D::Error> {
    let text = String::deserialize(source)?;
    let entries = text.split([',', ' ']).filter(|entry| !entry.is_empty());
    let parse = |entry: &str| {
        let range = entry.parse().or(entry.parse::<IpAddr>().map(IpNet::from));
        range.map_err(|_| {
            D::Error::custom(format!(
                "{entry:?} is not an address or a range such as 10.0.0.0/8"
            ))
        })
    };
    entries.map(parse).collect()
}

impl Limits {
    pub fn json_bytes(&self) -> usize {
        usize::from(self.json_mib) * MIB
    }

    pub fn upload_bytes(&self) -> usize {
        usize::from(self.upload_mib) * MIB
    }

    /// For a table that is held in memory, unlike an upload, which goes to a file.
    pub fn held_table_bytes(&self) -> usize {
        self.upload_bytes().min(256 * MIB)
    }
}

impl Settings {
    pub fn load(file: Option<&Path>) -> anyhow::Result<Self> {
        let mut sources = defaults();
        if let Some(file) = file {
            sources = sources.add_source(File::from(file).format(FileFormat::Toml));
        }
        let url = env::var("DATABASE_URL").ok().filter(|url| !url.is_empty());
        let merged = sources
            .add_source(environment())
            .set_override_option("database.url", url)?;
        merged
            .build()?
            .try_deserialize()
            .context("a setting is wrong")
    }

    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        let folder = match &self.data_dir {
            Some(folder) => folder.clone(),
            // Postgres does not run as root, and its own user cannot enter root's home.
            None if nix::unistd::geteuid().is_root() => "/var/lib/hazefield".into(),
            None => env::home_dir()
                .context("there is no home folder: set HAZEFIELD_DATA_DIR")?
                .join(".local/share/hazefield"),
        };
        Ok(std::path::absolute(folder)?)
    }
}

impl Default for Settings {
    fn default() -> Self {
        let built_in = defaults().build().and_then(Config::try_deserialize);
        built_in.expect("the built-in settings are valid")
    }
}

fn defaults() -> ConfigBuilder<DefaultState> {
    Config::builder()
        .add_source(File::from_str(DEFAULTS, FileFormat::Toml))
        .add_source(File::from_str(INDICES, FileFormat::Toml))
        .add_source(File::from_str(STANDARDS, FileFormat::Toml))
}

/// Scripts and container platforms set other `HAZEFIELD_` variables, which are not mistakes.
fn environment() -> Environment {
    const TOP_LEVEL: [&str; 3] = [
        "HAZEFIELD_LISTEN",
        "HAZEFIELD_DATA_DIR",
        "HAZEFIELD_API_KEY",
    ];
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(name, _)| TOP_LEVEL.contains(&name.as_str()) || name.contains("__"));
    Environment::with_prefix("HAZEFIELD")
        .prefix_separator("_")
        .separator("__")
        .ignore_empty(true)
        .source(Some(variables.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> anyhow::Result<Settings> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        Settings::load(Some(file.path()))
    }

    #[test]
    fn the_default_address_is_loopback() {
        assert!(Settings::default().listen.ip().is_loopback());
    }

    #[test]
    fn a_file_changes_only_what_it_names() {
        let settings = load("api_key = 'do-not-print'\n[limits]\njson_mib = 7").unwrap();
        assert_eq!(settings.limits.json_mib, 7);
        assert_eq!(
            settings.limits.upload_mib,
            Settings::default().limits.upload_mib
        );
        assert!(!format!("{settings:?}").contains("do-not-print"));
    }

    #[test]
    fn a_base_map_must_be_a_tile_template_on_one_host() {
        let with = |url| load(&format!("[page]\nbase_map_url = '{url}'"));
        let settings = with("http://localhost:81/{z}/{x}/{y}.png?style=a").unwrap();
        assert_eq!(
            settings.page.base_map_url.unwrap().origin(),
            "http://localhost:81"
        );
        for url in [
            "https://a.example/map.png",
            "https://a; script-src */{z}/{x}/{y}",
        ] {
            assert!(format!("{:#}", with(url).unwrap_err()).contains("must look like"));
        }
    }

    #[test]
    fn a_mistyped_setting_is_named() {
        let error = load("[worker]\ntreads = 2").unwrap_err();
        assert!(format!("{error:#}").contains("treads"));
    }
}

//! The command line.

mod admin_key;
mod backup;
mod client;
mod demo;
mod fit;
mod import;
mod keys;
mod process;
mod serve;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use tokio::runtime::Runtime;
use tracing_subscriber::EnvFilter;

use crate::settings::Settings;
use process::Process;
use serve::Server;

const DEFAULT_LOG: &str = "warn,hazefield=info";
/// A line for every request would bury the demo's instructions.
const DEMO_LOG: &str = "warn,hazefield=info,hazefield::api::front=warn";
/// It warns of a mistyped URL parameter or `.pgpass` line by quoting it.
const QUOTES_PASSWORDS: &str = "sqlx_postgres::options=off";

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    /// A TOML file of settings. The environment overrides it
    #[arg(long, global = true, env = "HAZEFIELD_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Write the log as one JSON object per line
    #[arg(long, global = true, env = "LOG_JSON")]
    log_json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API and a worker
    Serve {
        /// Leave jobs to separate workers
        #[arg(long)]
        no_worker: bool,
    },
    /// Run background jobs only. Any number of workers can share one database
    Worker,
    /// Serve, with Germany's rural PM10 network of 2005 loaded and fitted
    Demo,
    /// Send files of readings to a running service
    Import(import::Import),
    /// Fit a model on a running service, and optionally save a map
    Fit(fit::Fit),
    /// Make, list and revoke keys on a running service
    Keys(keys::Keys),
    /// Save the whole database to a file. The service may keep running
    Backup(backup::Backup),
    /// Load a backup, while the service is stopped
    Restore(backup::Restore),
    /// Print the API's description as YAML
    Openapi,
}

pub fn run() -> anyhow::Result<()> {
    let Arguments {
        config,
        log_json,
        command,
    } = Arguments::parse();
    let default = if matches!(command, Command::Demo) {
        DEMO_LOG
    } else {
        DEFAULT_LOG
    };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| default.into());
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter.add_directive(QUOTES_PASSWORDS.parse()?))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal());
    match log_json {
        true => log.json().flatten_event(true).with_span_list(false).init(),
        false => log.init(),
    }
    let settings = || Settings::load(config.as_deref());
    match command {
        Command::Serve { no_worker } => Process::run(settings()?, async |process| {
            Server::bind(process).await?.run(!no_worker).await
        }),
        Command::Worker => Process::run(settings()?, async |process| {
            process.work().await;
            Ok(())
        }),
        Command::Demo => Process::run(settings()?, demo::run),
        Command::Import(import) => Runtime::new()?.block_on(import.run(settings()?)),
        Command::Fit(fit) => Runtime::new()?.block_on(fit.run(settings()?)),
        Command::Keys(keys) => Runtime::new()?.block_on(keys.run(settings()?)),
        Command::Backup(backup) => Runtime::new()?.block_on(backup.run(settings()?)),
        Command::Restore(restore) => Runtime::new()?.block_on(restore.run(settings()?)),
        Command::Openapi => {
            Ok(std::io::stdout().write_all(crate::api::openapi().to_yaml()?.as_bytes())?)
        }
    }
}

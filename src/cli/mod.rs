//! The command line.

mod admin_key;
mod process;
mod serve;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::settings::Settings;
use process::Process;
use serve::Server;

const DEFAULT_LOG: &str = "warn,hazefield=info";

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    /// A TOML file of settings. The environment overrides it
    #[arg(long, global = true, env = "HAZEFIELD_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API
    Serve,
    /// Print the API's description as YAML
    Openapi,
}

pub fn run() -> anyhow::Result<()> {
    let Arguments { config, command } = Arguments::parse();
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| DEFAULT_LOG.into()))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    let settings = || Settings::load(config.as_deref());
    match command {
        Command::Serve => Process::run(settings()?, async |process| {
            Server::bind(process).await?.run().await
        }),
        Command::Openapi => {
            Ok(std::io::stdout().write_all(crate::api::openapi().to_yaml()?.as_bytes())?)
        }
    }
}

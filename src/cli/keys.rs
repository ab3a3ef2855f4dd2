//! `hazefield keys`: makes, lists and revokes keys on a running service.

use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::json;

use super::client::{Connection, accepted, say, send, text};
use crate::settings::Settings;

#[derive(Args)]
pub struct Keys {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Make a key and print it. It cannot be shown again
    Create {
        /// Who or what the key is for
        name: String,
        /// Any of read, write, compute and admin, separated by commas
        #[arg(long, alias = "scope", required = true, value_delimiter = ',')]
        scopes: Vec<String>,
        /// Tie the key to these networks, separated by commas. The default is every network
        #[arg(long, short, alias = "network", value_delimiter = ',')]
        networks: Option<Vec<String>>,
        /// Such as 2030-01-01T00:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<String>,
    },
    /// List keys, without their secrets
    List,
    /// Revoke a key
    Revoke {
        /// As `list` shows it
        id: String,
    },
}

impl Keys {
    pub async fn run(self, settings: Settings) -> anyhow::Result<()> {
        let client = self.connection.connect(&settings).await?;
        match self.action {
            Action::Create {
                name,
                scopes,
                networks,
                expires_at,
            } => {
                let body = json!({"name": name, "scopes": scopes, "networks": networks, "expires_at": expires_at});
                let made = send(client.request(Method::POST, &["v1", "keys"]).json(&body)).await?;
                // Standard output holds the key alone, for `KEY=$(…)`.
                eprintln!("Made key {}. It cannot be shown again:", text(&made["id"]));
                say(text(&made["key"]))
            }
            Action::List => {
                const COLUMNS: [&str; 6] = [
                    "id",
                    "name",
                    "scopes",
                    "networks",
                    "expires_at",
                    "revoked_at",
                ];
                let listing = send(client.request(Method::GET, &["v1", "keys"])).await?;
                say(COLUMNS.join("\t"))?;
                for key in listing["rows"].as_array().into_iter().flatten() {
                    let cells = COLUMNS.map(|column| match (column, key[column].is_null()) {
                        ("networks", true) => "(all)".into(),
                        (_, true) => "-".into(),
                        _ => text(&key[column]),
                    });
                    say(cells.join("\t"))?;
                }
                Ok(())
            }
            Action::Revoke { id } => {
                let request = client.request(Method::DELETE, &["v1", "keys", &id]);
                accepted(request.send().await?).await?;
                say(format!("Revoked key {id}"))
            }
        }
    }
}

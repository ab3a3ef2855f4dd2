//! Talks to a running service, and turns its refusals into errors.

use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use serde_json::Value;

use super::admin_key::AdminKey;
use crate::settings::{Secret, Settings};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
const SUBMIT_ATTEMPTS: u32 = 5;
const RETRY_PAUSE: Duration = Duration::from_secs(1);
pub const BAR_STEPS: u64 = 1000;

#[derive(Args)]
pub struct Destination {
    /// The network's name
    #[arg(long, short, default_value = "default")]
    pub network: String,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct Connection {
    /// How long to wait for a service that is still starting
    #[arg(long, global = true, default_value_t = 20, value_name = "SECONDS")]
    wait: u16,
}

impl Connection {
    pub async fn connect(&self, settings: &Settings) -> anyhow::Result<Client> {
        let mut client = Client::new(settings.listen, Secret(String::new()))?;
        let deadline = Instant::now() + Duration::from_secs(self.wait.into());
        let probe = || client.http.get(client.url(&["healthz"]));
        while let Err(error) = probe().timeout(PROBE_TIMEOUT).send().await {
            if Instant::now() >= deadline {
                return Err(error).context(format!(
                    "no service answers at {}: start one with `hazefield serve`, or set HAZEFIELD_LISTEN",
                    client.origin()
                ));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        // A service writes its generated key before it answers.
        client.key = AdminKey::find(settings)?.secret;
        Ok(client)
    }
}

pub struct Client {
    http: reqwest::Client,
    root: Url,
    key: Secret,
}

impl Client {
    pub fn new(mut address: SocketAddr, key: Secret) -> anyhow::Result<Self> {
        if address.ip().is_unspecified() {
            address.set_ip(match address {
                SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
                SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
            });
        }
        Ok(Self {
            http: reqwest::Client::builder().no_proxy().build()?,
            root: format!("http://{address}").parse()?,
            key,
        })
    }

    pub fn origin(&self) -> String {
        self.root.origin().ascii_serialization()
    }

    pub fn url(&self, path: &[&str]) -> Url {
        let mut url = self.root.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .extend(path);
        url
    }

    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let request = self.http.request(method, self.url(path));
        request.bearer_auth(&self.key.0)
    }

    pub async fn find_network(&self, name: &str) -> anyhow::Result<Option<Value>> {
        let request = self.request(Method::GET, &["v1", "networks", name]);
        match request.send().await? {
            reply if reply.status() == StatusCode::NOT_FOUND => Ok(None),
            reply => Ok(Some(accepted(reply).await?.json().await?)),
        }
    }

    /// Queues a fit and returns its id. The key makes it safe to ask again when a reply is lost.
    pub async fn submit_fit(&self, body: &impl serde::Serialize) -> anyhow::Result<String> {
        let key = uuid::Uuid::new_v4().to_string();
        let post = || {
            let request = self.request(Method::POST, &["v1", "fits"]);
            request.header("Idempotency-Key", &key).json(body).send()
        };
        let mut reply = post().await;
        for _ in 1..SUBMIT_ATTEMPTS {
            if reply
                .as_ref()
                .is_ok_and(|it| it.status() != StatusCode::SERVICE_UNAVAILABLE)
            {
                break;
            }
            tokio::time::sleep(RETRY_PAUSE).await;
            reply = post().await;
        }
        Ok(text(&accepted(reply?).await?.json::<Value>().await?["id"]))
    }

    /// Follows a fit to its end, and returns its result.
    pub async fn await_fit(&self, id: &str, bar: &ProgressBar) -> anyhow::Result<Value> {
        loop {
            let fit = send(self.request(Method::GET, &["v1", "fits", id])).await?;
            match fit["status"].as_str() {
                Some("succeeded") => return Ok(fit),
                Some(status @ ("queued" | "running")) => bar.set_message(status.to_owned()),
                Some("cancelled") => bail!("the fit was cancelled"),
                _ => bail!("the fit failed: {}", text(&fit["error"])),
            }
            bar.set_position((fit["progress"].as_f64().unwrap_or(0.0) * BAR_STEPS as f64) as u64);
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

/// The JSON of a reply that succeeded.
pub async fn send(request: RequestBuilder) -> anyhow::Result<Value> {
    Ok(accepted(request.send().await?).await?.json().await?)
}

/// The reply, or the service's reason for refusing.
pub async fn accepted(reply: Response) -> anyhow::Result<Response> {
    let status = reply.status();
    if status.is_success() {
        return Ok(reply);
    }
    match reply.json::<Value>().await {
        Ok(problem) if problem["detail"].is_string() => bail!(text(&problem["detail"])),
        _ => bail!("the service answered {status}"),
    }
}

/// A value as words. Control characters from a user's file must not reach the terminal.
pub fn text(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::Null => return "none".into(),
        Value::String(words) => return words.replace(char::is_control, "\u{fffd}"),
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| format!("{}: {}", text(&name.as_str().into()), text(value)))
            .collect(),
        other => return other.to_string(),
    };
    parts.join(", ")
}

/// Prints a line. Unlike `println!`, it does not panic when a pipe closes.
pub fn say(line: impl std::fmt::Display) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

/// A bar on standard error, drawn only on a terminal and cleared when dropped.
pub fn progress_bar(length: u64, template: &str) -> anyhow::Result<ProgressBar> {
    let bar = ProgressBar::new(length)
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(POLL_INTERVAL);
    Ok(bar)
}

/// Splits `NAME=VALUE`.
pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("it must be NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

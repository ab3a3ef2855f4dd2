//! Serves, and puts the bundled German PM10 network through the API as a user would.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::admin_key::AdminKey;
use super::process::Process;
use super::serve::Server;

const NETWORK: &str = "demo";
const FILES: [(&str, &[u8]); 2] = [
    ("stations", include_bytes!("../../data/demo/stations.csv")),
    (
        "readings",
        include_bytes!("../../data/demo/readings.csv.gz"),
    ),
];
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub async fn run(process: &Process) -> anyhow::Result<()> {
    let server = Server::bind(process).await?;
    let demo = Demo {
        http: Client::builder().no_proxy().build()?,
        url: format!("http://{}", reachable(server.address)),
        key: server.key.clone(),
    };
    let show = async {
        process
            .stop
            .run_until_cancelled(demo.show())
            .await
            .unwrap_or(Ok(()))
    };
    tokio::try_join!(server.run(true), show)?;
    Ok(())
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    address
}

struct Demo {
    http: Client,
    url: String,
    key: AdminKey,
}

impl Demo {
    async fn show(&self) -> anyhow::Result<()> {
        self.upload().await?;
        let id = self.find_or_submit_fit().await?;
        let fit = format!("{}/v1/fits/{id}", self.url);
        loop {
            let state = self.send(self.http.get(&fit)).await?;
            match state["status"].as_str() {
                Some("succeeded") => break,
                Some("queued" | "running") => tokio::time::sleep(POLL_INTERVAL).await,
                _ => bail!(
                    "the demo's fit ended as {}: {}",
                    state["status"],
                    state["error"]
                ),
            }
        }
        self.print_commands(&fit);
        Ok(())
    }

    /// Sending the files again changes nothing, so a restart needs no special case.
    async fn upload(&self) -> anyhow::Result<()> {
        let network = format!("{}/v1/networks/{NETWORK}", self.url);
        self.send(
            self.http
                .put(&network)
                .json(&json!({"time_zone": "+01:00"})),
        )
        .await?;
        for (table, file) in FILES {
            let upload = self.http.post(format!("{network}/{table}"));
            self.send(upload.header(CONTENT_TYPE, "text/csv").body(file))
                .await?;
        }
        Ok(())
    }

    async fn find_or_submit_fit(&self) -> anyhow::Result<String> {
        // An unusual seed tells the demo's own fit from those that a user adds.
        const SEED: u64 = 20_050_209;
        let fits = format!("{}/v1/fits", self.url);
        let listing = self
            .send(self.http.get(format!("{fits}?network={NETWORK}")))
            .await?;
        let earlier = listing["rows"]
            .as_array()
            .into_iter()
            .flatten()
            .rfind(|fit| {
                fit["request"]["seed"] == SEED
                    && fit["status"] != "failed"
                    && fit["status"] != "cancelled"
            });
        let request = json!({"network": NETWORK, "pollutant": "pm10", "seed": SEED});
        let fit = match earlier {
            Some(fit) => fit.clone(),
            None => self.send(self.http.post(fits).json(&request)).await?,
        };
        Ok(fit["id"].as_str().context("the fit has no id")?.into())
    }

    async fn send(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        let reply = request.bearer_auth(&self.key.secret.0).send().await?;
        let (status, body): (_, Value) = (reply.status(), reply.json().await?);
        ensure!(
            status.is_success(),
            "the demo was refused: {}",
            body["detail"]
        );
        Ok(body)
    }

    fn print_commands(&self, fit: &str) {
        let key = match &self.key.file {
            Some(file) => format!(
                "KEY=$(cat '{}')",
                file.to_string_lossy().replace('\'', r"'\''")
            ),
            None => "KEY=$HAZEFIELD_API_KEY    # the admin key that you set".into(),
        };
        let (curl, url) = (r#"curl -H "Authorization: Bearer $KEY""#, &self.url);
        println!(
            r#"
Germany's rural PM10 for 2005 (European Environment Agency) is loaded as network "{NETWORK}" and fitted.
Paste these into another terminal:

  {key}
  FIT={fit}

  # The fit: its parameters and whether it converged
  {curl} "$FIT"

  # A map of a smoggy day, with the probability of exceeding 50 µg/m³
  {curl} "$FIT/map?date=2005-02-09&threshold=50&nx=6&ny=8&format=csv"

  # The same day near Berlin
  {curl} "$FIT/predict?threshold=50" -d '[{{"lon": 13.4, "lat": 52.5, "time": "2005-02-09"}}]'

Every route is described at {url}/docs. Ctrl-C stops the service."#
        );
    }
}

//! Serves, and puts the bundled German PM10 network through the API as a user would.

use anyhow::{Context, ensure};
use indicatif::ProgressBar;
use reqwest::Method;
use serde_json::json;

use super::admin_key::AdminKey;
use super::client::{Client, send};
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

pub async fn run(process: &Process) -> anyhow::Result<()> {
    let server = Server::bind(process).await?;
    let demo = Demo {
        client: Client::new(server.address, server.key.secret.clone())?,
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

struct Demo {
    client: Client,
    key: AdminKey,
}

impl Demo {
    async fn show(&self) -> anyhow::Result<()> {
        self.upload().await?;
        let id = self.find_or_submit_fit().await?;
        self.client.await_fit(&id, &ProgressBar::hidden()).await?;
        self.print_commands(self.client.url(&["v1", "fits", &id]).as_str());
        if cfg!(feature = "page") {
            let url = self.client.origin();
            println!("\nOpen the map:\n\n  {url}/#/map?network={NETWORK}&fit={id}&time=2005-03-25");
        }
        Ok(())
    }

    /// Sending the files again changes nothing, so a restart needs no special case.
    async fn upload(&self) -> anyhow::Result<()> {
        let existing = self.client.find_network(NETWORK).await?;
        ensure!(
            existing.is_none_or(|network| network["public"] == true),
            "there is a private network {NETWORK:?}, which the demo would add to and make public: \
             use `hazefield serve`, or give the demo its own HAZEFIELD_DATA_DIR and no DATABASE_URL"
        );
        let network = self
            .client
            .request(Method::PUT, &["v1", "networks", NETWORK]);
        send(network.json(&json!({"time_zone": "+01:00", "public": true}))).await?;
        for (table, file) in FILES {
            let path = ["v1", "networks", NETWORK, table];
            send(self.client.request(Method::POST, &path).body(file)).await?;
        }
        Ok(())
    }

    async fn find_or_submit_fit(&self) -> anyhow::Result<String> {
        // An unusual seed tells the demo's own fit from those that a user adds.
        const SEED: u64 = 20_050_209;
        let fits = self.client.request(Method::GET, &["v1", "fits"]);
        let listing = send(fits.query(&[("network", NETWORK)])).await?;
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
        match earlier {
            Some(fit) => Ok(fit["id"].as_str().context("the fit has no id")?.into()),
            None => self.client.submit_fit(&request).await,
        }
    }

    fn print_commands(&self, fit: &str) {
        let key = match &self.key.file {
            Some(file) => format!(
                "KEY=$(cat '{}')",
                file.to_string_lossy().replace('\'', r"'\''")
            ),
            None => "KEY=$HAZEFIELD_API_KEY    # the admin key that you set".into(),
        };
        let (curl, url) = (
            r#"curl -H "Authorization: Bearer $KEY""#,
            self.client.origin(),
        );
        println!(
            r#"
Germany's rural PM10 for 2005 (European Environment Agency) is loaded as the public network "{NETWORK}" and fitted.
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

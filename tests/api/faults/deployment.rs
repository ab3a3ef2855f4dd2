//! Processes of the real binary on one data folder, and a client that outlasts them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::{KEY, Reply};

const PATIENCE: Duration = Duration::from_secs(180);

pub struct Deployment {
    folder: tempfile::TempDir,
    address: String,
    http: reqwest::Client,
}

/// Killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.0.id().cast_signed())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Deployment {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        let vacant = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let http = reqwest::Client::builder().no_proxy().timeout(PATIENCE);
        let deployment = Self {
            folder,
            address: vacant.local_addr().unwrap().to_string(),
            http: http.build().unwrap(),
        };
        for name in ["data", "tmp"] {
            fs::create_dir(deployment.path(name)).unwrap();
        }
        deployment
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn start(&self, command: &str, settings: &[(&str, &str)]) -> Process {
        let child = Command::new(env!("CARGO_BIN_EXE_hazefield"))
            .args(command.split(' '))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env(
                "RUST_LOG",
                std::env::var("RUST_LOG").unwrap_or("off".into()),
            )
            .env("TMPDIR", self.path("tmp"))
            .env("HAZEFIELD_DATA_DIR", self.path("data"))
            .env("HAZEFIELD_LISTEN", &self.address)
            .env("HAZEFIELD_API_KEY", KEY)
            .env("HAZEFIELD_WORKER__LOW_PRIORITY", "false")
            .env("HAZEFIELD_WORKER__SILENCE_SECONDS", "2")
            .envs(settings.iter().copied())
            .stdout(Stdio::null())
            .spawn();
        Process(child.unwrap())
    }

    /// This folder's Postgres server, then its children. Empty while it is not running.
    pub fn postgres(&self) -> Vec<Pid> {
        let data = self.path("data/postgres/data");
        let text = fs::read_to_string(data.join("postmaster.pid")).unwrap_or_default();
        let server = text.lines().next().unwrap_or_default();
        let read =
            |file: &str| fs::read_to_string(format!("/proc/{server}/{file}")).unwrap_or_default();
        if server.is_empty() || !read("cmdline").contains(data.to_str().unwrap()) {
            return Vec::new();
        }
        let children = Command::new("pgrep").args(["-P", server]).output().unwrap();
        let children = String::from_utf8(children.stdout).unwrap();
        let pids = [server].into_iter().chain(children.lines());
        pids.map(|pid| Pid::from_raw(pid.parse().unwrap()))
            .collect()
    }

    pub fn signal_postgres(&self, signal: Signal) {
        for pid in self.postgres() {
            let _ = kill(pid, signal);
        }
    }

    /// Sends JSON, or CSV if the body is a string. Returns nothing if no whole reply came.
    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Option<Reply> {
        let request = self
            .http
            .request(method, format!("http://{}{path}", self.address));
        let request = match body {
            Value::Null => request,
            Value::String(csv) => request.header("content-type", "text/csv").body(csv.clone()),
            body => request.json(body),
        };
        let reply = request.bearer_auth(KEY).send().await.ok()?;
        Some(Reply {
            status: reply.status().as_u16(),
            headers: reply.headers().clone(),
            text: reply.text().await.ok()?,
        })
    }

    /// Repeats a request until the service takes it.
    pub async fn insist(&self, method: Method, path: &str, body: Value) -> Value {
        until(path, async || {
            let reply = self.send(method.clone(), path, &body).await?;
            (![429, 503].contains(&reply.status)).then(|| reply.ok())
        })
        .await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.insist(Method::GET, path, Value::Null).await
    }

    pub async fn wait_for(&self, job: &str, status: &str) -> Value {
        until(job, async || {
            let state = self.get(job).await;
            let is_there = state["status"] == status;
            assert!(is_there || state["finished_at"].is_null(), "{state}");
            is_there.then_some(state)
        })
        .await
    }

    pub async fn submit(&self, request: Value) -> String {
        let job = self.insist(Method::POST, "/v1/fits", request).await;
        format!("/v1/fits/{}", job["id"].as_str().unwrap())
    }

    /// Nine stations with twenty days of PM10.
    pub async fn load_network(&self, name: &str) {
        let network = format!("/v1/networks/{name}");
        self.insist(Method::PUT, &network, json!({"time_zone": "+00:00"}))
            .await;
        let mut rows = String::from("station,lon,lat,time,pm10\n");
        for (station, day) in (0..9).flat_map(|station| (1..=20).map(move |day| (station, day))) {
            let (lon, lat) = (8 + station % 3, 50 + station / 3);
            let value = 15 + day % 7 * 3 + (station * 37 + day * day * 11) % 13;
            rows += &format!("S{station},{lon},{lat},2020-01-{day:02},{value}\n");
        }
        self.insist(Method::POST, &format!("{network}/readings"), rows.into())
            .await;
    }
}

impl Drop for Deployment {
    /// The folder cannot be removed while Postgres is still writing its last checkpoint.
    fn drop(&mut self) {
        self.signal_postgres(Signal::SIGKILL);
    }
}

pub async fn until<T>(what: &str, mut poll: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = poll().await {
            return found;
        }
        assert!(Instant::now() < deadline, "still waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

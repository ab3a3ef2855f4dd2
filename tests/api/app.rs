//! A running service for each test, on its own database in one shared private Postgres.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use hazefield::api::{self, AppState};
use hazefield::jobs::worker;
use hazefield::settings::{Secret, Settings};
use hazefield::store::Store;
use hazefield::store::private::PrivatePostgres;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use sqlx::{AssertSqlSafe, ConnectOptions};
use tokio::net::TcpListener;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

pub const KEY: &str = "a-key-for-the-tests";

struct Server {
    postgres: PrivatePostgres,
    /// Statics are never dropped, so this shell removes the folder once the tests' process is gone.
    _cleaner: Child,
}

impl Server {
    async fn shared() -> &'static Self {
        static SERVER: OnceCell<Server> = OnceCell::const_new();
        SERVER.get_or_init(Self::start).await
    }

    async fn start() -> Self {
        let folder = tempfile::tempdir().unwrap().keep();
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        let server = Self {
            _cleaner: Command::new("sh")
                .args(["-c", "read _; sleep 3; rm -rf \"$0\""])
                .arg(&folder)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
            postgres: PrivatePostgres::start(&folder).await.unwrap(),
        };
        server.execute("create database migrated".into()).await;
        let template = server.store("migrated", &Settings::default()).await;
        template.migrate().await.unwrap();
        template.pool().close().await;
        server
    }

    async fn execute(&self, sql: String) {
        let mut connection = self.postgres.connect_options().connect().await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql))
            .execute(&mut connection)
            .await
            .unwrap();
    }

    async fn store(&self, database: &str, settings: &Settings) -> Store {
        let options = self.postgres.connect_options().database(database);
        Store::connect(options, &settings.database).await.unwrap()
    }
}

/// Returns its name. The template `migrated` has the tables, and `template0` is empty.
pub async fn create_database(template: &str) -> String {
    let name = format!("test_{}", uuid::Uuid::new_v4().simple());
    let sql = format!("create database {name} template {template}");
    Server::shared().await.execute(sql).await;
    name
}

pub async fn database_url(name: &str) -> String {
    let options = Server::shared().await.postgres.connect_options();
    options.database(name).to_url_lossy().into()
}

#[derive(Default)]
pub struct TestAppBuilder {
    settings: Settings,
    without_worker: bool,
    database: Option<String>,
}

impl TestAppBuilder {
    pub fn settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Jobs stay queued until [`TestApp::start_worker`].
    pub fn without_worker(mut self) -> Self {
        self.without_worker = true;
        self
    }

    /// Serves a database that exists already.
    pub fn database(mut self, name: &str) -> Self {
        self.database = Some(name.into());
        self
    }

    pub async fn start(mut self) -> TestApp {
        // Otherwise the other tests would leave this one's jobs no time.
        self.settings.worker.low_priority = false;
        let server = Server::shared().await;
        let database = match self.database {
            Some(database) => database,
            None => create_database("migrated").await,
        };
        let store = server.store(&database, &self.settings).await;
        let state = AppState::new(store, self.settings, &Secret(KEY.into()));
        let app = TestApp::serve(state).await;
        if !self.without_worker {
            app.start_worker();
        }
        app
    }
}

/// A client of the test's service. It sends the admin key.
#[derive(Clone)]
pub struct TestApp {
    pub state: AppState,
    pub url: String,
    http: reqwest::Client,
    key: Option<String>,
}

impl TestApp {
    pub fn builder() -> TestAppBuilder {
        TestAppBuilder::default()
    }

    async fn serve(state: AppState) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (router, limits) = (api::router(state.clone()), state.settings.limits.clone());
        tokio::spawn(api::serve(
            listener,
            router,
            limits,
            CancellationToken::new(),
        ));
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        Self {
            state,
            url,
            http,
            key: Some(KEY.into()),
        }
    }

    /// A second API that shares nothing with this one but the database.
    pub async fn another_process(&self) -> Self {
        let settings = Settings::clone(&self.state.settings);
        let options = (*self.state.store.pool().connect_options()).clone();
        let store = Store::connect(options, &settings.database).await.unwrap();
        Self::serve(AppState::new(store, settings, &Secret(KEY.into()))).await
    }

    pub async fn start() -> Self {
        Self::builder().start().await
    }

    /// Cancelling the token stops the worker as SIGTERM would.
    pub fn start_worker(&self) -> CancellationToken {
        let (state, stop) = (&self.state, CancellationToken::new());
        tokio::spawn(worker::run(
            state.store.clone(),
            state.settings.worker.clone(),
            stop.clone(),
        ));
        stop
    }

    /// Submits a job and returns its path.
    pub async fn submit(&self, collection: &str, request: Value) -> String {
        let id = self.post(collection, request).await.ok()["id"].take();
        format!("{collection}/{}", id.as_str().unwrap())
    }

    /// Polls a job until it has this status. Ending with another fails the test.
    pub async fn wait_for(&self, job: &str, status: &str) -> Value {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            let state = self.get(job).await.ok();
            if state["status"] == status {
                return state;
            }
            assert!(
                state["finished_at"].is_null() && Instant::now() < deadline,
                "not {status}: {state}"
            );
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self {
            key: Some(key.into()),
            ..self.clone()
        }
    }

    pub fn anonymous(&self) -> Self {
        Self {
            key: None,
            ..self.clone()
        }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn post_csv(&self, path: &str, body: impl Into<reqwest::Body>) -> Reply {
        Reply::to(
            self.request(Method::POST, path)
                .header(CONTENT_TYPE, "text/csv")
                .body(body),
        )
        .await
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let reply = request.send().await.unwrap();
        let (status, headers) = (reply.status().as_u16(), reply.headers().clone());
        Self {
            status,
            headers,
            text: reply.text().await.unwrap(),
        }
    }

    /// The JSON of a reply that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!(
            (200..300).contains(&self.status),
            "{}: {}",
            self.status,
            self.text
        );
        serde_json::from_str(&self.text).unwrap()
    }

    /// Asserts a problem with this status, whose detail contains `cause`.
    #[track_caller]
    pub fn refused(&self, status: u16, cause: &str) {
        assert_eq!(self.status, status, "{}", self.text);
        assert_eq!(self.headers[CONTENT_TYPE], "application/problem+json");
        let problem: Value = serde_json::from_str(&self.text).unwrap();
        let detail = problem["detail"].as_str().unwrap();
        assert!(
            detail.contains(cause),
            "{detail:?} does not mention {cause:?}"
        );
    }
}

//! The binary itself: the demo, from an empty folder and again after being killed, and the client commands.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::app::{KEY, Reply, TestApp, create_database, database_url};
use crate::fits::load_network;

/// Returns the process, and the URL of the fit that it printed.
async fn start_demo(folder: &Path) -> (Child, String) {
    start_logging_demo(folder, "error", Stdio::inherit()).await
}

async fn start_logging_demo(folder: &Path, level: &str, log: Stdio) -> (Child, String) {
    let mut demo = Command::new(env!("CARGO_BIN_EXE_hazefield"))
        .arg("demo")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HAZEFIELD_DATA_DIR", folder)
        .env("HAZEFIELD_LISTEN", "127.0.0.1:0")
        .env("HAZEFIELD_WORKER__LOW_PRIORITY", "false")
        .env("RUST_LOG", level)
        .stderr(log)
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(demo.stdout.as_mut().unwrap()).lines();
    let fit = loop {
        let line = tokio::time::timeout(Duration::from_secs(300), lines.next_line()).await;
        let line = line.unwrap().unwrap().expect("the demo ended early");
        if let Some(url) = line.trim().strip_prefix("FIT=") {
            break url.to_owned();
        }
    };
    (demo, fit)
}

async fn smog_map(folder: &Path, fit: &str) -> serde_json::Value {
    let key = fs::read_to_string(folder.join("api-key")).unwrap();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = http.get(format!("{fit}/map?date=2005-02-09&threshold=50&nx=4&ny=4"));
    Reply::to(request.bearer_auth(key.trim())).await.ok()
}

#[tokio::test]
async fn the_demo_serves_the_same_map_after_a_kill_and_takes_postgres_with_it() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();

    let (mut demo, fit) = start_demo(folder).await;
    let before = smog_map(folder, &fit).await;
    assert_eq!(before["converged"], true);
    demo.kill().await.unwrap();

    let (mut demo, fit) = start_demo(folder).await;
    assert_eq!(smog_map(folder, &fit).await, before);
    kill(
        Pid::from_raw(demo.id().unwrap().cast_signed()),
        Signal::SIGTERM,
    )
    .unwrap();
    assert!(demo.wait().await.unwrap().success());
    assert!(!folder.join("postgres/data/postmaster.pid").exists());
}

#[tokio::test]
async fn the_demo_leaves_a_private_network_of_its_name_alone() {
    let database = create_database("migrated").await;
    let app = TestApp::builder().database(&database).start().await;
    let private = serde_json::json!({"time_zone": "+01:00"});
    app.put("/v1/networks/demo", private).await.ok();
    let demo = Command::new(env!("CARGO_BIN_EXE_hazefield"))
        .arg("demo")
        .env_clear()
        .env("DATABASE_URL", database_url(&database).await)
        .env("HAZEFIELD_API_KEY", KEY)
        .env("HAZEFIELD_LISTEN", "127.0.0.1:0")
        .kill_on_drop(true)
        .output();
    let output = tokio::time::timeout(Duration::from_secs(60), demo).await;
    let error = String::from_utf8(output.unwrap().unwrap().stderr).unwrap();
    assert!(error.contains("there is a private network"), "{error}");
    let network = app.get("/v1/networks/demo").await.ok();
    assert_eq!(network["public"], false);
    assert_eq!(network["variables"], serde_json::json!([]));
}

#[tokio::test]
async fn exposures_leave_no_address_in_the_fullest_log() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();
    let log = tempfile::NamedTempFile::new().unwrap();
    let (mut demo, fit) = start_logging_demo(folder, "trace", log.reopen().unwrap().into()).await;
    let key = fs::read_to_string(folder.join("api-key")).unwrap();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    for (row, status) in [
        ("9.87654321,51.2345678,2005-02-01,2005-02-09", 200),
        ("9.87654321,51.2345678,1999-02-01,2005-02-09", 422),
        ("9.87654321,151.2345678,2005-02-01,2005-02-09", 422),
    ] {
        let request = http.post(format!("{fit}/exposures?covariates=interpolate"));
        let body = format!("id,lon,lat,from,to\npatient-x,{row}\n");
        let reply = Reply::to(request.bearer_auth(key.trim()).body(body)).await;
        assert_eq!(reply.status, status, "{}", reply.text);
    }
    demo.kill().await.unwrap();
    let log = fs::read_to_string(log.path()).unwrap();
    assert!(log.contains("/exposures"), "the requests were not logged");
    for secret in ["patient-x", "9.876543", "51.23456"] {
        assert!(!log.contains(secret), "the log has {secret}");
    }
}

/// A user's folder, with a generated key in it, and the service that commands run there talk to.
struct Terminal {
    folder: tempfile::TempDir,
    address: String,
}

impl Terminal {
    fn beside(app: &TestApp) -> Self {
        let terminal = Self {
            folder: tempfile::tempdir().unwrap(),
            address: app.url.trim_start_matches("http://").into(),
        };
        terminal.write("api-key", &format!("{KEY}\n"));
        terminal.write("stations.csv", "station,lon,lat\nA,8,50\nB,9,51\n");
        terminal.write(
            "good.csv",
            "station,time,pm10\nA,01/02/2020,10\nB,01/02/2020,12\n",
        );
        terminal
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// The standard output of a success, or the standard error of a failure.
    async fn run(&self, arguments: &str) -> Result<String, String> {
        let output = Command::new(env!("CARGO_BIN_EXE_hazefield"))
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env_clear()
            .env("HAZEFIELD_DATA_DIR", self.folder.path())
            .env("HAZEFIELD_LISTEN", &self.address)
            .output()
            .await
            .unwrap();
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout).unwrap()),
            false => Err(String::from_utf8(output.stderr).unwrap()),
        }
    }

    async fn prints(&self, arguments: &str, words: &str) {
        let output = self.run(arguments).await.unwrap();
        assert!(output.contains(words), "{output}");
    }

    async fn fails(&self, arguments: &str, cause: &str) {
        let error = self.run(arguments).await.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

const FIRST_IMPORT: &str =
    "import good.csv --stations stations.csv --time-zone -05:00 --date-order dmy";

#[tokio::test]
async fn import_creates_a_network_once_and_a_dry_run_keeps_nothing() {
    let app = TestApp::start().await;
    let terminal = Terminal::beside(&app);
    let dry_run = format!("{FIRST_IMPORT} --dry-run");
    terminal
        .prints(&dry_run, "good.csv: readings: 2 inserted")
        .await;
    assert_eq!(
        app.get("/v1/networks").await.ok()["rows"],
        serde_json::json!([])
    );

    terminal
        .prints(FIRST_IMPORT, "2020-02-01T00:00:00-05:00")
        .await;
    let public = serde_json::json!({"time_zone": "-05:00", "public": true});
    app.put("/v1/networks/default", public).await.ok();
    terminal
        .prints(FIRST_IMPORT, "readings: 0 inserted, 0 updated, 2 unchanged")
        .await;
    terminal
        .prints(
            "import good.csv --set date_order=mdy --dry-run",
            "2 inserted",
        )
        .await;
    let stored = app
        .anonymous()
        .get("/v1/networks/default/readings")
        .await
        .ok();
    assert_eq!(stored["rows"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn a_refused_import_fails_with_the_reason() {
    let app = TestApp::builder()
        .settings(|it| it.limits.upload_mib = 1)
        .start()
        .await;
    let terminal = Terminal::beside(&app);
    terminal.fails("import good.csv", "give --time-zone").await;
    terminal
        .fails("import good.csv --time-zone Mars/Olympus", "Mars/Olympus")
        .await;
    terminal
        .fails("import good.csv absent.csv", "cannot read \"absent.csv\"")
        .await;
    terminal
        .prints(
            "import --stations stations.csv --time-zone +01:00",
            "2 inserted",
        )
        .await;
    terminal
        .fails("import good.csv --time-zone +02:00", "has +01:00")
        .await;
    terminal.fails("import good.csv", "date_order").await;
    terminal.write("large.csv", &"A,2020-01-01,1\n".repeat(2_000_000));
    terminal.fails("import large.csv", "1 MiB").await;
    terminal.write("api-key", "not-the-key-of-this-service");
    terminal.fails("import good.csv", "key").await;
    fs::remove_file(terminal.folder.path().join("api-key")).unwrap();
    terminal.fails("import good.csv", "HAZEFIELD_API_KEY").await;
    assert!(!terminal.folder.path().join("api-key").exists());
}

#[tokio::test]
async fn an_unknown_station_gets_advice_in_the_terms_of_the_command() {
    let app = TestApp::start().await;
    let terminal = Terminal::beside(&app);
    let import = "import good.csv --time-zone +01:00 --date-order dmy";
    terminal
        .fails(
            import,
            "is unknown; give a table that lists it as --stations",
        )
        .await;
    let dry_run = format!("{import} --stations stations.csv --dry-run");
    terminal
        .fails(&dry_run, "is unknown; a dry run stores no stations")
        .await;
    let adding = format!("{import} --set create_stations=true");
    terminal.prints(&adding, "2 inserted").await;
}

#[tokio::test]
async fn a_command_says_when_no_service_answers() {
    // Holding the port without listening keeps anyone else from answering there.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let terminal = Terminal {
        folder: tempfile::tempdir().unwrap(),
        address: socket.local_addr().unwrap().to_string(),
    };
    terminal.fails("fit pm10 --wait 0", "hazefield serve").await;
}

#[tokio::test]
async fn fit_prints_its_parameters_and_saves_the_map_that_the_service_serves() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let terminal = Terminal::beside(&app);
    terminal.fails("fit no2 -n n", "pm10").await;
    let output = terminal
        .run(r#"fit pm10 -n n --model gp --seed 1 --set fixed={"range_km":150} --map map.csv --resolution-km 50 --index us-aqi"#)
        .await
        .unwrap();
    for words in [
        "gp on 180 values of pm10",
        "nugget",
        "Converged.",
        "map of 2020-01-20",
    ] {
        assert!(output.contains(words), "{output}");
    }
    let fit = output
        .lines()
        .next()
        .unwrap()
        .split_once(&app.url)
        .unwrap()
        .1;
    let served = app
        .get(&format!(
            "{fit}/map?date=2020-01-20&resolution_km=50&index=us-aqi&format=csv"
        ))
        .await;
    assert!(served.text.contains("p_good"), "{}", served.text);
    assert_eq!(
        fs::read_to_string(terminal.folder.path().join("map.csv")).unwrap(),
        served.text
    );
}

#[tokio::test]
async fn keys_are_made_listed_and_revoked() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let terminal = Terminal::beside(&app);
    let key = terminal
        .run("keys create wall --scopes read,write --networks n")
        .await
        .unwrap();
    let holder = app.with_key(key.trim());
    holder.get("/v1/networks/n").await.ok();
    terminal
        .prints("keys list", "wall\tread, write\tn\t-\t-")
        .await;
    terminal
        .fails("keys create wall --scopes all", "scopes")
        .await;
    let listing = app.get("/v1/keys").await.ok();
    let revoke = format!("keys revoke {}", listing["rows"][0]["id"].as_str().unwrap());
    terminal.prints(&revoke, "Revoked").await;
    assert_eq!(holder.get("/v1/networks/n").await.status, 401);
}

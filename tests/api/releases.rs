//! Every release's stored data still open, and give the replies that they gave then.

use std::fs;
use std::path::Path;

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::app::{Reply, TestApp, create_database};
use crate::backups::run;

/// Other vector instructions round differently, and replies keep only so many digits.
const TOLERANCE: f64 = 1e-4;

/// What `tests/fixtures/releases/make.py` wrote.
#[derive(Deserialize)]
struct Record {
    /// A key stored in the backup.
    key: String,
    replies: Map<String, Value>,
}

/// Later versions may add fields.
fn assert_kept(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(fields), Value::Object(_)) => {
            for (name, value) in fields {
                assert_kept(value, &now[name], &format!("{place}.{name}"));
            }
        }
        (Value::Array(then), Value::Array(now)) => {
            assert_eq!(then.len(), now.len(), "{place}");
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                assert_kept(then, now, &format!("{place}[{index}]"));
            }
        }
        (Value::Number(then), Value::Number(now)) => {
            let (then, now) = (then.as_f64().unwrap(), now.as_f64().unwrap());
            let close = (then - now).abs() <= TOLERANCE * then.abs().max(1.0);
            assert!(close, "{place} was {then}, and is {now}");
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

#[tokio::test]
async fn each_release_gives_its_recorded_replies() {
    let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/releases");
    let folders = fs::read_dir(releases).unwrap().map(|it| it.unwrap().path());
    let folders: Vec<_> = folders
        .filter(|it| it.join("backup.dump").exists())
        .collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let database = create_database("template0").await;
        run(&folder, Some(&database), "restore backup.dump")
            .await
            .unwrap();
        let app = TestApp::builder()
            .database(&database)
            .without_worker()
            .start()
            .await;
        let record = fs::read(folder.join("replies.json")).unwrap();
        let record: Record = serde_json::from_slice(&record).unwrap();
        for (path, then) in &record.replies {
            let request = app.anonymous().request(Method::GET, path);
            let now = Reply::to(request.bearer_auth(&record.key)).await.ok();
            assert_kept(then, &now, &format!("{}: {path} ", folder.display()));
        }
    }
}

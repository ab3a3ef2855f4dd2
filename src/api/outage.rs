//! Notices a hung database and full disks, with at most one probe a second however many ask.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Mutex;

use super::{Problem, off_runtime};
use crate::settings::MIB;
use crate::store::Store;

const FRESH_FOR: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Verdict(Mutex<Option<(Instant, Result<(), Problem>)>>);

impl Verdict {
    async fn or_probe(
        &self,
        probe: impl Future<Output = Result<(), Problem>>,
    ) -> Result<(), Problem> {
        let mut last = self.0.lock().await;
        match &*last {
            Some((time, verdict)) if time.elapsed() < FRESH_FOR => verdict.clone(),
            _ => {
                let verdict = probe.await;
                last.insert((Instant::now(), verdict)).1.clone()
            }
        }
    }
}

pub struct Probes {
    store: Store,
    wait: Duration,
    answers: Verdict,
    has_room: Verdict,
}

impl Probes {
    pub fn new(store: Store, wait: Duration) -> Arc<Self> {
        Arc::new(Self {
            store,
            wait,
            answers: Verdict::default(),
            has_room: Verdict::default(),
        })
    }

    /// Whether an upload could be received and stored now.
    pub async fn check_ready(&self) -> Result<(), Problem> {
        let probe = async {
            self.store.check_writable().await?;
            off_runtime(|| {
                let written =
                    tempfile::tempfile().and_then(|mut file| file.write_all(&vec![0; MIB]));
                written.map_err(Problem::temporary_file)
            })
            .await
        };
        self.has_room.or_probe(probe).await
    }

    async fn until_hung(&self) -> Problem {
        loop {
            tokio::time::sleep(self.wait).await;
            let probe = async {
                match self.store.is_hung().await {
                    true => Err(Problem::new(
                        StatusCode::SERVICE_UNAVAILABLE,
                        "the database does not answer: try again shortly",
                    )),
                    false => Ok(()),
                }
            };
            // Boxed, so that the many quick requests do not carry room for a connection.
            if let Err(problem) = Box::pin(self.answers.or_probe(probe)).await {
                return problem;
            }
        }
    }
}

/// A request may take as long as it needs while the database answers others.
pub async fn unless_hung(
    State(probes): State<Arc<Probes>>,
    request: Request,
    next: Next,
) -> Response {
    tokio::select! {
        biased;
        reply = next.run(request) => reply,
        problem = probes.until_hung() => problem.into_response(),
    }
}

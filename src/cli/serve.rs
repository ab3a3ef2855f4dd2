//! Serves the API, usually with a worker beside it.

use std::net::SocketAddr;

use anyhow::Context;
use tokio::net::TcpListener;

use super::admin_key::AdminKey;
use super::process::Process;
use crate::api::{self, AppState};

pub struct Server<'a> {
    process: &'a Process,
    listener: TcpListener,
    pub address: SocketAddr,
    pub key: AdminKey,
}

impl<'a> Server<'a> {
    pub async fn bind(process: &'a Process) -> anyhow::Result<Self> {
        let key = AdminKey::find_or_create(&process.settings)?;
        let wanted = process.settings.listen;
        let listener = TcpListener::bind(wanted).await.with_context(|| {
            format!("cannot listen on {wanted} (HAZEFIELD_LISTEN sets the address)")
        })?;
        let address = listener.local_addr()?;
        Ok(Self {
            process,
            listener,
            address,
            key,
        })
    }

    pub async fn run(self, with_worker: bool) -> anyhow::Result<()> {
        let Process {
            settings,
            store,
            stop,
            ..
        } = self.process;
        tracing::info!("listening on http://{}", self.address);
        if let Some(file) = &self.key.file {
            tracing::info!("the admin key is in {}", file.display());
        }
        let router = api::router(AppState::new(
            store.clone(),
            settings.clone(),
            &self.key.secret,
        ));
        let requests = api::serve(self.listener, router, settings.limits.clone(), stop.clone());
        let jobs = async {
            if with_worker {
                self.process.work().await;
            }
        };
        tokio::join!(requests, jobs);
        Ok(())
    }
}

//! Runs Postgres's client programs, with the password kept off their command lines.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::Url;
use sqlx::ConnectOptions;
use tokio::process::{Child, Command};

use crate::store::private::PrivatePostgres;

pub struct Client {
    /// The private server's programs. Those for any other come from the PATH.
    programs: Option<PathBuf>,
    url: Url,
    password: Option<String>,
}

impl Client {
    pub fn of_private(postgres: &PrivatePostgres) -> anyhow::Result<Self> {
        Ok(Self {
            programs: Some(postgres.programs().into()),
            ..Self::of_url(postgres.connect_options().to_url_lossy().as_str())?
        })
    }

    /// Takes a URL as the service reads it, and spells it as libpq does.
    pub fn of_url(url: &str) -> anyhow::Result<Self> {
        let mut url: Url = url.parse().context("DATABASE_URL is not a Postgres URL")?;
        let mut password = url
            .password()
            .map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
        // This fails only for a URL without a host, which has no password either.
        let _ = url.set_password(None);
        let mut query = Vec::new();
        for (name, value) in url.query_pairs() {
            let name = match &*name {
                "password" => {
                    password = Some(value.into_owned());
                    continue;
                }
                "ssl-mode" => "sslmode",
                "ssl-root-cert" | "ssl-ca" => "sslrootcert",
                "ssl-cert" => "sslcert",
                "ssl-key" => "sslkey",
                name @ ("host" | "hostaddr" | "port" | "dbname" | "user" | "options"
                | "sslmode" | "sslrootcert" | "sslcert" | "sslkey") => name,
                _ => continue,
            };
            let value = utf8_percent_encode(&value, NON_ALPHANUMERIC);
            query.push(format!("{name}={value}"));
        }
        url.set_query((!query.is_empty()).then(|| query.join("&")).as_deref());
        Ok(Self {
            programs: None,
            url,
            password,
        })
    }

    pub(super) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.clone().unwrap_or_default().join(program));
        // Nothing in the environment may lead these programs to another database than the service's.
        match self.programs {
            Some(_) => command.env_clear(),
            None => command.env_remove("PGSERVICE"),
        };
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    pub(super) fn connected(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command.args(["--no-password", "--dbname", self.url.as_str()]);
        if let Some(password) = &self.password {
            command.env("PGPASSWORD", password);
        }
        command
    }
}

pub(super) fn start(command: &mut Command) -> anyhow::Result<Child> {
    command.spawn().with_context(|| {
        format!(
            "cannot run {:?}: install Postgres's client programs, of the server's major version",
            command.as_std().get_program()
        )
    })
}

/// The program's output, or its complaint.
pub(super) async fn finish(program: Child) -> anyhow::Result<Vec<u8>> {
    let output = program.wait_with_output().await?;
    ensure!(
        output.status.success(),
        "{} ({})",
        String::from_utf8_lossy(&output.stderr).trim(),
        output.status
    );
    Ok(output.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_moves_from_the_url_to_the_environment() {
        for url in [
            "postgres://me:s%40cret+@localhost/air?ssl-mode=require&options=-c+a%3Db",
            "postgres://me@localhost/air?sslmode=require&pass%77ord=s%40cret%2B&options=-c%20a=b&statement-cache-capacity=1",
        ] {
            let command = Client::of_url(url).unwrap().connected("pg_dump");
            assert_eq!(
                command.as_std().get_args().last().unwrap(),
                "postgres://me@localhost/air?sslmode=require&options=%2Dc%20a%3Db"
            );
            let mut environment = command.as_std().get_envs();
            assert!(environment.any(|it| it == ("PGPASSWORD".as_ref(), Some("s@cret+".as_ref()))));
        }
    }
}

//! The private database's files, and the installed programs that match them.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use nix::unistd::{User, geteuid};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

const ROLE: &str = "hazefield";
/// With no TCP listener, the port only names the socket.
const PORT: u16 = 5432;
/// A socket's whole path may take 103 bytes on macOS, and Postgres adds `/.s.PGSQL.5432`.
const MAX_SOCKET_FOLDER_BYTES: usize = 89;
const INSTALL: &str = "Install it with `sudo apt-get install postgresql` (Debian, Ubuntu), \
    `sudo dnf install postgresql-server` (Fedora) or `brew install postgresql` (macOS), \
    or set DATABASE_URL to use another server";

#[derive(Clone)]
pub struct Cluster {
    /// Holds the socket, the log and the data. Its mode, 0700, is what keeps other users out.
    folder: PathBuf,
    pub programs: PathBuf,
    /// Whom to run as, since Postgres refuses root.
    user: Option<User>,
}

impl Cluster {
    pub fn prepare(data_dir: &Path) -> anyhow::Result<Self> {
        let folder = data_dir.join("postgres");
        ensure!(
            folder.as_os_str().len() <= MAX_SOCKET_FOLDER_BYTES,
            "{folder:?} is over {MAX_SOCKET_FOLDER_BYTES} bytes, too long for a socket: set HAZEFIELD_DATA_DIR to a shorter path"
        );
        let version = fs::read_to_string(folder.join("data/PG_VERSION")).ok();
        let programs = find_programs(version.as_deref().map(str::trim))?;
        let user = geteuid().is_root().then(postgres_user).transpose()?;
        fs::create_dir_all(data_dir)
            .and_then(|()| {
                DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(&folder)
            })
            .with_context(|| {
                format!(
                    "cannot create {folder:?}: set HAZEFIELD_DATA_DIR to a folder you can write"
                )
            })?;
        if let Some(user) = &user {
            chown(&folder, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
        }
        Ok(Self {
            folder,
            programs,
            user,
        })
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .socket(&self.folder)
            .port(PORT)
            .ssl_mode(PgSslMode::Disable)
            .username(ROLE)
            .database("postgres")
    }

    pub fn lock_file(&self) -> anyhow::Result<File> {
        self.append_to("lock")
    }

    /// Creates the data on first use. The rename keeps an interrupted start from leaving half of them.
    pub fn initialise(&self) -> anyhow::Result<()> {
        let (data, draft) = (self.folder.join("data"), self.folder.join("data.new"));
        if data.exists() {
            return Ok(());
        }
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        let output = self
            .command("initdb")
            .args([
                "--auth=trust",
                "--encoding=UTF8",
                "--locale=C",
                "--username",
                ROLE,
                "--pgdata",
            ])
            .arg(&draft)
            .output()?;
        ensure!(
            output.status.success(),
            "initdb failed: {}\nWhen hazefield runs as root, the user `postgres` must be able to enter every folder above {:?}",
            String::from_utf8_lossy(&output.stderr).trim(),
            self.folder
        );
        Ok(fs::rename(draft, data)?)
    }

    pub fn server_command(&self) -> anyhow::Result<Command> {
        let log = self.append_to("log")?;
        let sockets = self.folder.to_string_lossy().replace('"', "\"\"");
        let mut command = self.command("postgres");
        command.arg("-D").arg(self.folder.join("data"));
        for setting in [
            "listen_addresses=",
            &format!("unix_socket_directories=\"{sockets}\""),
            &format!("port={PORT}"),
            "log_checkpoints=off",
            "max_connections=200",
        ] {
            command.args(["-c", setting]);
        }
        // In its own group, Ctrl-C does not reach it before the service has finished with it.
        command
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0);
        Ok(command)
    }

    #[cfg(target_os = "linux")]
    pub fn clear_leftovers(&self) {
        let socket_lock = self.folder.join(format!(".s.PGSQL.{PORT}.lock"));
        super::leftovers::clear(&self.folder.join("data"), &socket_lock);
    }

    pub fn log_tail(&self) -> String {
        let log = fs::read(self.folder.with_extension("log")).unwrap_or_default();
        String::from_utf8_lossy(&log[log.len().saturating_sub(1000)..]).into_owned()
    }

    /// Opens a file beside the folder, where the `postgres` user cannot replace it.
    fn append_to(&self, extension: &str) -> anyhow::Result<File> {
        let path = self.folder.with_extension(extension);
        let file = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path);
        file.with_context(|| format!("cannot open {path:?}"))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command
            .current_dir("/")
            .env_clear()
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }
}

fn postgres_user() -> anyhow::Result<User> {
    User::from_name("postgres")?
        .context("Postgres does not run as root, and there is no user `postgres`: run hazefield as an ordinary user")
}

/// The folder of the wanted major version, or of the newest. Debian keeps these off the PATH.
fn find_programs(wanted: Option<&str>) -> anyhow::Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let debian = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten();
    std::env::split_paths(&path)
        .chain(debian.map(|version| version.path().join("bin")))
        .filter(|folder| folder.is_absolute() && folder.join("initdb").exists())
        .filter_map(|folder| Some((major_version(&folder)?, folder)))
        .filter(|(major, _)| wanted.is_none_or(|wanted| wanted == major.to_string()))
        .max_by_key(|(major, _)| *major)
        .map(|(_, folder)| folder)
        .with_context(|| match wanted {
            Some(version) => format!(
                "the data folder needs Postgres {version}, which is not installed. {INSTALL}"
            ),
            None => format!("Postgres is not installed. {INSTALL}"),
        })
}

/// Reads 15 from `postgres (PostgreSQL) 15.8 (Debian 15.8-1)`.
fn major_version(folder: &Path) -> Option<u32> {
    let output = Command::new(folder.join("postgres"))
        .arg("--version")
        .output()
        .ok()?;
    String::from_utf8_lossy(&output.stdout)
        .split(|letter: char| !letter.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
}

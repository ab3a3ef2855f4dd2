//! The admin key: the one in the settings, or one generated at the first start.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::settings::{Secret, Settings};

const MIN_KEY_LENGTH: usize = 16;
const FILE_NAME: &str = "api-key";

#[derive(Clone)]
pub struct AdminKey {
    pub secret: Secret,
    /// Where a generated key is kept.
    pub file: Option<PathBuf>,
}

impl AdminKey {
    pub fn find_or_create(settings: &Settings) -> anyhow::Result<Self> {
        let (text, file) = match &settings.api_key {
            Some(key) => (key.0.clone(), None),
            None => {
                let folder = settings.data_dir()?;
                let file = folder.join(FILE_NAME);
                let text = read_or_generate(&folder, &file).with_context(|| {
                    format!(
                        "cannot keep a key in {file:?}: set HAZEFIELD_API_KEY or HAZEFIELD_DATA_DIR"
                    )
                })?;
                (text, Some(file))
            }
        };
        Self::checked(&text, file)
    }

    /// For clients, which must never make up a key that the service does not know.
    pub fn find(settings: &Settings) -> anyhow::Result<Self> {
        if let Some(key) = &settings.api_key {
            return Self::checked(&key.0, None);
        }
        let file = settings.data_dir()?.join(FILE_NAME);
        let text = fs::read_to_string(&file).with_context(|| {
            format!("cannot read a key from {file:?}: set HAZEFIELD_API_KEY or HAZEFIELD_DATA_DIR")
        })?;
        Self::checked(&text, Some(file))
    }

    fn checked(text: &str, file: Option<PathBuf>) -> anyhow::Result<Self> {
        let key = text.trim();
        ensure!(
            key.len() >= MIN_KEY_LENGTH && key.bytes().all(|byte| byte.is_ascii_graphic()),
            "the admin key must be at least {MIN_KEY_LENGTH} ASCII characters, without spaces"
        );
        Ok(Self {
            secret: Secret(key.into()),
            file,
        })
    }
}

fn read_or_generate(folder: &Path, file: &Path) -> io::Result<String> {
    if !file.exists() {
        fs::create_dir_all(folder)?;
        // A temporary file has mode 0600. Of two processes that start together, the first wins.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(
            draft,
            "{:032x}{:032x}",
            rand::random::<u128>(),
            rand::random::<u128>()
        )?;
        draft.as_file().sync_all()?;
        if let Err(refusal) = draft.persist_noclobber(file)
            && refusal.error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(refusal.error);
        }
    }
    fs::read_to_string(file)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_generated_key_is_private_and_lasts() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("api-key");
        let first = read_or_generate(folder.path(), &file).unwrap();
        assert_eq!(first.trim().len(), 64);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(read_or_generate(folder.path(), &file).unwrap(), first);
    }

    #[test]
    fn a_short_key_is_refused() {
        let mut settings = Settings::default();
        settings.api_key = Some(Secret("admin".into()));
        assert!(AdminKey::find_or_create(&settings).is_err());
    }
}

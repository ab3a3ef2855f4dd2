//! A job's frozen inputs and bulky outputs, as named bytes with a format version.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::models::ModelError;
use crate::models::fit::FORMAT_VERSION;
use crate::store::{Store, StoreError, blocking};

/// Encoding takes time in proportion to the size, so it belongs off the async runtime.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Part {
    name: String,
    #[sqlx(try_from = "i32")]
    format: u32,
    bytes: Vec<u8>,
}

impl Part {
    /// For arrays of numbers, which it keeps bit for bit, NaN included.
    pub fn binary(name: &str, value: &impl Serialize) -> Self {
        Self::new(
            name,
            postcard::to_vec(value).expect("stored types have lengths known in advance"),
        )
    }

    /// For values whose shape is not fixed.
    pub fn json(name: &str, value: &impl Serialize) -> Self {
        Self::new(
            name,
            serde_json::to_vec(value).expect("stored types have text keys"),
        )
    }

    fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: name.into(),
            format: FORMAT_VERSION,
            bytes,
        }
    }
}

pub(super) async fn insert(
    transaction: &mut PgConnection,
    job: Uuid,
    parts: &[Part],
) -> Result<(), StoreError> {
    for part in parts {
        sqlx::query("insert into job_parts (job_id, name, format, bytes) values ($1, $2, $3, $4)")
            .bind(job)
            .bind(&part.name)
            .bind(part.format.cast_signed())
            .bind(&part.bytes)
            .execute(&mut *transaction)
            .await?;
    }
    Ok(())
}

pub async fn load_binary<T: DeserializeOwned + Send + 'static>(
    store: &Store,
    job: Uuid,
    name: &str,
) -> Result<T, StoreError> {
    load(store, job, name, |bytes| {
        Ok(postcard::from_bytes_exact(bytes)?)
    })
    .await
}

pub async fn load_json<T: DeserializeOwned + Send + 'static>(
    store: &Store,
    job: Uuid,
    name: &str,
) -> Result<T, StoreError> {
    load(store, job, name, |bytes| Ok(serde_json::from_slice(bytes)?)).await
}

async fn load<T: Send + 'static>(
    store: &Store,
    job: Uuid,
    name: &str,
    decode: fn(&[u8]) -> anyhow::Result<T>,
) -> Result<T, StoreError> {
    let part: Part =
        sqlx::query_as("select name, format, bytes from job_parts where job_id = $1 and name = $2")
            .bind(job)
            .bind(name)
            .fetch_optional(&store.pool)
            .await?
            .ok_or_else(|| StoreError::NotFound(format!("job {job} has no {name}")))?;
    if part.format != FORMAT_VERSION {
        let error = ModelError::Format {
            found: part.format,
            supported: FORMAT_VERSION,
        };
        return Err(StoreError::Conflict(error.to_string()));
    }
    blocking(move || decode(&part.bytes))
        .await
        .map_err(|error| StoreError::Corrupt(format!("the {name} of job {job}: {error}")))
}

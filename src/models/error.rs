//! Why a model cannot be fitted or cannot predict.

#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    /// The request or its data are at fault. The text names the cause, and a retry cannot help.
    #[error("{0}")]
    Invalid(String),
    #[error("the computation failed: {0}")]
    Numerical(String),
    #[error("the job was cancelled")]
    Cancelled,
    #[error(
        "this fit is stored in format {found}, but this release reads format {supported}: upgrade hazefield"
    )]
    Format { found: u32, supported: u32 },
}

//! A received file, which can be read as UTF-8 text any number of times.

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use tempfile::NamedTempFile;

use super::error::{FormatError, quoted};

/// The most text in one file, after decompression.
pub const MAX_TEXT_BYTES: usize = 1 << 30;
/// The most text from the end of one row to the end of the next.
const MAX_ROW_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub enum Source {
    Memory(Bytes),
    File(Arc<NamedTempFile>),
}

/// A file's bytes as they were sent.
pub(super) trait Raw: BufRead + Seek + Send {}

impl<T: BufRead + Seek + Send> Raw for T {}

impl Source {
    pub(super) fn raw(&self) -> io::Result<Box<dyn Raw>> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::File(file) => Box::new(BufReader::new(file.reopen()?)),
        })
    }

    pub(super) fn text(&self, encoding: Option<&str>) -> Result<Text, FormatError> {
        let mut bytes = self.raw()?;
        let bytes: Box<dyn Read + Send> = if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            Box::new(MultiGzDecoder::new(bytes))
        } else {
            bytes
        };
        let encoding = encoding.map(|label| {
            Encoding::for_label(label.as_bytes()).ok_or_else(|| {
                FormatError::Invalid(format!(
                    "encoding {} is not a name such as windows-1252",
                    quoted(label)
                ))
            })
        });
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.transpose()?)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Text {
            inner: Box::new(decoded),
            total: 0,
            row_start: 0,
        })
    }
}

/// Decoded text that fails once the file or one row passes its limit.
pub(super) struct Text {
    inner: Box<dyn Read + Send>,
    total: usize,
    row_start: usize,
}

impl Text {
    pub fn start_row(&mut self) {
        self.row_start = self.total;
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.total += count;
        let excess = if self.total > MAX_TEXT_BYTES {
            format!(
                "the file holds more than {} MiB of text; split it",
                MAX_TEXT_BYTES >> 20
            )
        } else if self.total - self.row_start > MAX_ROW_BYTES {
            format!(
                "a row is longer than {} MiB; is a quote left open?",
                MAX_ROW_BYTES >> 20
            )
        } else {
            return Ok(count);
        };
        Err(io::Error::new(io::ErrorKind::FileTooLarge, excess))
    }
}

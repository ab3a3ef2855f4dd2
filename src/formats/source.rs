//! A received file, which can be read as UTF-8 text any number of times.

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use tempfile::NamedTempFile;

use super::error::{FormatError, quoted};
use super::{parquet, workbook};

/// The most text in one file, after decompression.
pub const MAX_TEXT_BYTES: usize = 1 << 30;
/// The most text from the end of one row to the end of the next.
pub(super) const MAX_ROW_BYTES: usize = 1 << 20;
const GZIP: &[u8] = &[0x1f, 0x8b];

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

    /// Turns a workbook or Parquet file into CSV, with a note on what it leaves out. Text stays as it is.
    pub(super) fn unpack(self, sheet: Option<&str>) -> Result<(Self, Option<String>), FormatError> {
        let mut bytes = self.raw()?;
        match bytes.fill_buf()? {
            [b'P', b'K', 3, 4, ..] => workbook::unpack(&self, sheet),
            // A heading may begin with the same letters, but no control character follows it.
            [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::unpack(&self),
            top if top.starts_with(GZIP) => {
                // Inflating alone finds an excess far sooner than parsing would.
                let mut text = MultiGzDecoder::new(bytes).take(MAX_TEXT_BYTES as u64 + 1);
                io::copy(&mut text, &mut io::sink())?;
                match text.limit() {
                    0 => Err(too_much_text().into()),
                    _ => Ok((self, None)),
                }
            }
            _ => Ok((self, None)),
        }
    }

    pub(super) fn text(&self, encoding: Option<&str>) -> Result<Text, FormatError> {
        let mut bytes = self.raw()?;
        let bytes: Box<dyn Read + Send> = if bytes.fill_buf()?.starts_with(GZIP) {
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
        if self.total > MAX_TEXT_BYTES {
            return Err(too_much_text());
        }
        if self.total - self.row_start > MAX_ROW_BYTES {
            let mib = MAX_ROW_BYTES >> 20;
            let excess = format!("a row is longer than {mib} MiB; is a quote left open?");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, excess));
        }
        Ok(count)
    }
}

pub(super) fn too_much_text() -> io::Error {
    let mib = MAX_TEXT_BYTES >> 20;
    let excess = format!("the file holds more than {mib} MiB of text; split it");
    io::Error::new(io::ErrorKind::FileTooLarge, excess)
}

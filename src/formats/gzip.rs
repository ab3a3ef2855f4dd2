//! Gzip on all threads. Pieces are deflated apart and joined, which the format allows.

use std::io::{self, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use rayon::prelude::*;

const PIECE_BYTES: usize = 256 << 10;
/// Deflate, with no name or time (RFC 1952).
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
/// An empty block that is marked as the last (RFC 1951).
const END: [u8; 2] = [3, 0];

pub fn compress(plain: &[u8]) -> io::Result<Vec<u8>> {
    // Large replies are mostly digits, which a harder search barely shrinks.
    let level = match plain.len() > PIECE_BYTES {
        true => Compression::fast(),
        false => Compression::default(),
    };
    let deflate = |piece: &[u8]| {
        let (mut encoder, mut check) = (DeflateEncoder::new(Vec::new(), level), Crc::new());
        check.update(piece);
        encoder.write_all(piece)?;
        Ok((encoder.flush_finish()?, check))
    };
    let pieces: io::Result<Vec<_>> = plain.par_chunks(PIECE_BYTES).map(deflate).collect();
    let (mut packed, mut whole) = (HEADER.to_vec(), Crc::new());
    for (piece, check) in pieces? {
        packed.extend(piece);
        whole.combine(&check);
    }
    packed.extend(END);
    packed.extend(
        [whole.sum(), whole.amount()]
            .map(u32::to_le_bytes)
            .as_flattened(),
    );
    Ok(packed)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_plain_decoder_reads_any_number_of_pieces() {
        for length in [0, 1, PIECE_BYTES, 3 * PIECE_BYTES + 17] {
            let plain: Vec<u8> = (0..length).map(|at| (at * at % 251) as u8).collect();
            let mut read = Vec::new();
            let packed = compress(&plain).unwrap();
            flate2::read::GzDecoder::new(&packed[..])
                .read_to_end(&mut read)
                .unwrap();
            assert_eq!(read, plain);
        }
    }
}

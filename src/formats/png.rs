//! Writes a grid of values as a coloured picture.

use png::{BitDepth, ColorType, Compression, Encoder, EncodingError};

use super::colours::ColourScale;

/// `rows` run from north to south, with `width` values each. NaN is transparent.
pub fn encode<'a>(
    rows: impl ExactSizeIterator<Item = &'a [f32]>,
    width: usize,
    scale: &ColourScale,
) -> Result<Vec<u8>, EncodingError> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width as u32, rows.len() as u32);
    let colours = scale.palette().into_iter().flat_map(|colour| colour.0);
    // The palette's first entry is the transparent one.
    encoder.set_palette([0; 3].into_iter().chain(colours).collect::<Vec<_>>());
    encoder.set_trns(&[0][..]);
    encoder.set_color(ColorType::Indexed);
    encoder.set_depth(BitDepth::Eight);
    encoder.set_compression(Compression::Fast);
    let entry = |&value: &f32| match value.is_nan() {
        true => 0,
        false => 1 + scale.shade(value),
    };
    let pixels: Vec<u8> = rows.flatten().map(entry).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

//! Writes a grid as a float32 GeoTIFF in EPSG:4326, with GDAL's tags for names, units and nodata.

use std::io::{Cursor, Write};

use flate2::{Compression, write::ZlibEncoder};
use rayon::prelude::*;
use tiff::TiffResult;
use tiff::encoder::TiffEncoder;
use tiff::tags::{
    CompressionMethod, PhotometricInterpretation, PlanarConfiguration, Predictor, SampleFormat, Tag,
};

use super::{Band, Raster};

/// TIFF counts bands in 16 bits.
pub const MAX_BANDS: usize = u16::MAX as usize;
const STRIP_CELLS: usize = 16_384;
const GDAL_METADATA: Tag = Tag::Unknown(42112);
const GEO_KEYS: [[u16; 4]; 4] = [
    // Version 1.1.0, with three keys.
    [1, 1, 0, 3],
    // The model is geographic.
    [1024, 0, 1, 2],
    // A pixel is an area.
    [1025, 0, 1, 1],
    [2048, 0, 1, 4326],
];

/// There must be from 1 to [`MAX_BANDS`] bands. A grid across the 180th meridian runs on past 180 degrees.
pub fn write(raster: &Raster, bands: &[Band]) -> TiffResult<Vec<u8>> {
    let grid = &raster.grid;
    let strip_rows = (STRIP_CELLS / grid.nx).clamp(1, grid.ny);
    let strips = bands
        .iter()
        .flat_map(|band| band.values.rchunks(strip_rows * grid.nx));
    let strips = Vec::from_iter(strips)
        .into_par_iter()
        .map(|strip| compress(strip, grid.nx))
        .collect::<Result<Vec<_>, _>>()?;

    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file)?;
    // The library's image encoder has no planar layout, in which one band is read without the others.
    let mut image = encoder.image_directory()?;
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for strip in strips {
        offsets.push(u32::try_from(image.write_data(&strip[..])?)?);
        lengths.push(u32::try_from(strip.len())?);
    }
    if lengths.iter().sum::<u32>() % 2 == 1 {
        // What follows must start on a word boundary.
        image.write_data(0_u8)?;
    }
    let each_band = |value: u16| vec![value; bands.len()];
    image.write_tag(Tag::ImageWidth, u32::try_from(grid.nx)?)?;
    image.write_tag(Tag::ImageLength, u32::try_from(grid.ny)?)?;
    image.write_tag(Tag::SamplesPerPixel, u16::try_from(bands.len())?)?;
    image.write_tag(Tag::BitsPerSample, &each_band(32)[..])?;
    image.write_tag(
        Tag::SampleFormat,
        &each_band(SampleFormat::IEEEFP.to_u16())[..],
    )?;
    if bands.len() > 1 {
        image.write_tag(Tag::ExtraSamples, &each_band(0)[1..])?;
    }
    image.write_tag(
        Tag::PhotometricInterpretation,
        PhotometricInterpretation::BlackIsZero.to_u16(),
    )?;
    image.write_tag(
        Tag::PlanarConfiguration,
        PlanarConfiguration::Planar.to_u16(),
    )?;
    image.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
    image.write_tag(Tag::Predictor, Predictor::FloatingPoint.to_u16())?;
    image.write_tag(Tag::RowsPerStrip, u32::try_from(strip_rows)?)?;
    image.write_tag(Tag::StripOffsets, &offsets[..])?;
    image.write_tag(Tag::StripByteCounts, &lengths[..])?;
    let (width, height) = grid.cell_size();
    image.write_tag(Tag::ModelPixelScaleTag, &[width, height, 0.0][..])?;
    image.write_tag(
        Tag::ModelTiepointTag,
        &[0.0, 0.0, 0.0, grid.west, grid.north, 0.0][..],
    )?;
    image.write_tag(Tag::GeoKeyDirectoryTag, GEO_KEYS.as_flattened())?;
    image.write_tag(Tag::GdalNodata, "nan")?;
    image.write_tag(GDAL_METADATA, metadata(raster, bands).as_str())?;
    image.finish()?;
    Ok(file.into_inner())
}

/// North to south, through TIFF's floating-point predictor: a row's bytes by significance, then their differences.
fn compress(strip: &[f32], nx: usize) -> std::io::Result<Vec<u8>> {
    let mut predicted = Vec::with_capacity(4 * strip.len());
    for row in strip.rchunks(nx) {
        let mut previous = 0;
        for significance in 0..4 {
            predicted.extend(row.iter().map(|value| {
                let byte = value.to_be_bytes()[significance];
                byte.wrapping_sub(std::mem::replace(&mut previous, byte))
            }));
        }
    }
    let mut deflate = ZlibEncoder::new(Vec::new(), Compression::new(3));
    deflate.write_all(&predicted)?;
    deflate.finish()
}

fn metadata(raster: &Raster, bands: &[Band]) -> String {
    let item =
        |attributes: String, text: &str| format!("<Item {attributes}>{}</Item>", escape(text));
    let mut xml = String::from("<GDALMetadata>");
    for (name, text) in &raster.metadata {
        xml += &item(format!(r#"name="{name}""#), text);
    }
    for (sample, band) in bands.iter().enumerate() {
        xml += &item(
            format!(r#"name="DESCRIPTION" sample="{sample}" role="description""#),
            &band.name,
        );
        xml += &item(
            format!(r#"name="UNITTYPE" sample="{sample}" role="unittype""#),
            band.unit,
        );
        xml += &item(format!(r#"name="time" sample="{sample}""#), band.time);
    }
    xml + "</GDALMetadata>"
}

/// The tag holds ASCII only, and GDAL unescapes its text twice.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '&' => "&amp;amp;".into(),
        _ if letter.is_control() => " ".into(),
        '<' | '>' | '\u{80}'.. => format!("&#{};", u32::from(letter)),
        _ => letter.to_string(),
    });
    escaped.collect()
}

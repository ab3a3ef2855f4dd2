//! Reads surfaces from the bands of a GeoTIFF in WGS84 degrees.

use std::io::Read;

use tiff::TiffError;
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

use super::{Labelled, Options, check_size, invalid, times};
use crate::air::calendar::Zone;
use crate::air::units::Unit;
use crate::formats::columns::variable_name;
use crate::formats::error::{FormatError, quoted};
use crate::formats::source::{Raw, Source};
use crate::formats::stamps;
use crate::models::surface::{Nodes, Surface};

type Tiff = Decoder<Box<dyn Raw>>;

const GDAL_METADATA: u16 = 42112;
// Keys of the GeoTIFF standard, OGC 19-008r4.
const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEODETIC_CRS: u16 = 2048;
const PROJECTED_CRS: u16 = 3072;
const GEOGRAPHIC: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;
const WARP: &str = "convert it with: gdalwarp -t_srs EPSG:4326 in.tif out.tif";

impl From<TiffError> for FormatError {
    fn from(error: TiffError) -> Self {
        invalid(format!("the GeoTIFF cannot be read: {error}"))
    }
}

#[derive(Clone)]
struct Band {
    name: String,
    unit: Option<Unit>,
    scale: f64,
    offset: f64,
}

pub(super) fn is_tiff(source: &Source) -> Result<bool, FormatError> {
    let mut magic = Vec::new();
    source.raw()?.take(4).read_to_end(&mut magic)?;
    Ok(matches!(
        &magic[..],
        b"II*\0" | b"MM\0*" | b"II+\0" | b"MM\0+"
    ))
}

pub(super) fn read(
    source: &Source,
    options: &Options,
    zone: &Zone,
) -> Result<Vec<Labelled>, FormatError> {
    let mut tiff = Decoder::new(source.raw()?)?;
    let (nx, ny) = tiff
        .dimensions()
        .map(|(nx, ny)| (nx as usize, ny as usize))?;
    let bands = bands(&mut tiff)?;
    let intervals = match (&options.time, options.step) {
        (Some(text), Some(span)) => {
            // The plus sign of an offset arrives as a space unless the client escaped it.
            let text = if text.contains('T') {
                &text.replace(' ', "+")
            } else {
                text
            };
            let stamp = times::month(text)
                .map_or_else(|| stamps::parse(text, options.dialect.date_order), Ok);
            let stamp = stamp.map_err(|cause| invalid(format!("time {} {cause}", quoted(text))))?;
            times::successive(stamp.instant(zone).as_second(), span, bands.len(), zone)?
        }
        (None, None) => Vec::new(),
        _ => return Err(invalid("for bands that are times, set both time and step")),
    };
    let layers = intervals.len().max(1);
    check_size(nx.saturating_mul(ny), layers, bands.len() / layers)?;
    let [mut lon, mut lat] = axes(&mut tiff, nx, ny)?;
    let (flip_x, flip_y) = (lon[0] > lon[1], lat[0] > lat[1]);
    lon.sort_by(f64::total_cmp);
    lat.sort_by(f64::total_cmp);
    let nodes = Nodes::Grid { lon, lat };

    let samples = samples(&mut tiff, nx, ny, bands.len())?;
    let value = |band: usize, node: usize| {
        let (x, y) = (node % nx, node / nx);
        let pixel = if flip_y { ny - 1 - y } else { y } * nx + if flip_x { nx - 1 - x } else { x };
        let raw = samples[pixel * bands.len() + band];
        (raw * bands[band].scale + bands[band].offset) as f32
    };
    let surface = |first: usize| {
        let values = (0..layers * nx * ny).map(|at| value(first + at / (nx * ny), at % (nx * ny)));
        // The name of a band that is a time does not name the covariate.
        let name = if layers == 1 {
            bands[first].name.clone()
        } else {
            String::new()
        };
        (
            name,
            bands[first].unit.clone(),
            Surface::new(nodes.clone(), intervals.clone(), values.collect()),
        )
    };
    Ok((0..bands.len()).step_by(layers).map(surface).collect())
}

fn text(tiff: &mut Tiff, tag: Tag) -> Result<Option<String>, TiffError> {
    tiff.find_tag(tag)?
        .map(|value| value.into_string())
        .transpose()
}

fn numbers(tiff: &mut Tiff, tag: Tag) -> Result<Vec<f64>, TiffError> {
    tiff.find_tag(tag)?
        .map_or(Ok(Vec::new()), |value| value.into_f64_vec())
}

/// Each band's name and packing, as GDAL records them.
fn bands(tiff: &mut Tiff) -> Result<Vec<Band>, FormatError> {
    let count = tiff
        .find_tag_unsigned::<u16>(Tag::SamplesPerPixel)?
        .unwrap_or(1);
    let mut bands = vec![
        Band {
            name: String::new(),
            unit: None,
            scale: 1.0,
            offset: 0.0
        };
        count.max(1).into()
    ];
    let Some(xml) = text(tiff, Tag::from_u16_exhaustive(GDAL_METADATA))? else {
        return Ok(bands);
    };
    let document = roxmltree::Document::parse(&xml)
        .map_err(|error| invalid(format!("the GeoTIFF's metadata cannot be read: {error}")))?;
    for item in document.descendants() {
        let Some(band) = item
            .attribute("sample")
            .and_then(|sample| bands.get_mut(sample.parse::<usize>().ok()?))
        else {
            continue;
        };
        let text = item.text().unwrap_or_default().trim();
        let number = || {
            text.parse().map_err(|_| {
                invalid(format!(
                    "a band's scale or offset {} is not a number",
                    quoted(text)
                ))
            })
        };
        match item.attribute("role") {
            Some("description") => band.name = variable_name(text),
            Some("unittype") if !text.is_empty() => band.unit = Some(Unit::parse(text)),
            Some("scale") => band.scale = number()?,
            Some("offset") => band.offset = number()?,
            _ => {}
        }
    }
    Ok(bands)
}

/// The pixels' centres in the file's order.
fn axes(tiff: &mut Tiff, nx: usize, ny: usize) -> Result<[Vec<f64>; 2], FormatError> {
    let keys = tiff
        .find_tag_unsigned_vec::<u16>(Tag::GeoKeyDirectoryTag)?
        .unwrap_or_default();
    let key = |id: u16| {
        keys.as_chunks::<4>()
            .0
            .iter()
            .skip(1)
            .find(|entry| entry[..2] == [id, 0])
            .map(|entry| entry[3])
    };
    if (key(MODEL_TYPE), key(GEODETIC_CRS)) != (Some(GEOGRAPHIC), Some(4326)) {
        return Err(invalid(match key(PROJECTED_CRS).or(key(GEODETIC_CRS)) {
            None => "the TIFF names no coordinate system; if it is in WGS84 degrees, say so with: gdal_translate -a_srs EPSG:4326 in.tif out.tif".into(),
            Some(USER_DEFINED | 4326) => format!("the GeoTIFF has a coordinate system of its own, not EPSG:4326; {WARP}"),
            Some(code) => format!("the GeoTIFF is in EPSG:{code}, not EPSG:4326; {WARP}"),
        }));
    }
    let placing = (
        numbers(tiff, Tag::ModelPixelScaleTag)?,
        numbers(tiff, Tag::ModelTiepointTag)?,
        numbers(tiff, Tag::ModelTransformationTag)?,
    );
    let (x, dx, y, dy) = match (&placing.0[..], &placing.1[..], &placing.2[..]) {
        (&[dx, dy, ..], &[column, row, _, x, y, _], _) => (x - column * dx, dx, y + row * dy, -dy),
        (_, _, &[dx, 0.0, _, x, 0.0, dy, _, y, ..]) => (x, dx, y, dy),
        _ => {
            return Err(invalid(format!(
                "the GeoTIFF's rows do not run from west to east; {WARP}"
            )));
        }
    };
    let centre = if key(RASTER_TYPE) == Some(PIXEL_IS_POINT) {
        0.0
    } else {
        0.5
    };
    let axis = |name: &str, origin: f64, size: f64, count: usize, bound: f64| {
        let axis: Vec<_> = (0..count)
            .map(|at| origin + (at as f64 + centre) * size)
            .collect();
        match count >= 2
            && size.abs() > 1e-9
            && axis.iter().all(|value| value.abs() <= bound + 1e-6)
        {
            true => Ok(axis),
            false => Err(invalid(format!(
                "the GeoTIFF has {count} pixels of {size}° from {name} {origin}, but needs two or more, within ±{bound}°"
            ))),
        }
    };
    Ok([
        axis("lon", x, dx, nx, 360.0)?,
        axis("lat", y, dy, ny, 90.0)?,
    ])
}

/// The samples pixel by pixel, with NaN for nodata.
///
/// The decoder's own reading of a whole image panics on padded tiles in separate planes.
fn samples(tiff: &mut Tiff, nx: usize, ny: usize, bands: usize) -> Result<Vec<f64>, FormatError> {
    let is_planar = tiff.find_tag_unsigned::<u16>(Tag::PlanarConfiguration)? == Some(2);
    let (planes, depth) = if is_planar { (bands, 1) } else { (1, bands) };
    let (width, height) = tiff.chunk_dimensions();
    let (width, height) = (width.max(1) as usize, height.max(1) as usize);
    let (across, down) = (nx.div_ceil(width), ny.div_ceil(height));
    let nodata = text(tiff, Tag::GdalNodata)?.unwrap_or("nan".into());
    let nodata: f64 = nodata.trim().parse().map_err(|_| {
        invalid(format!(
            "the GeoTIFF's nodata {} is not a number",
            quoted(&nodata)
        ))
    })?;
    let mut samples = vec![f64::NAN; nx * ny * bands];
    for index in 0..planes * across * down {
        let (plane, left, top) = (
            index / (across * down),
            index % across * width,
            index / across % down * height,
        );
        let (columns, rows) = (width.min(nx - left), height.min(ny - top));
        let chunk = decode(tiff.read_chunk(index as u32)?, nodata);
        if chunk.len() < columns * rows * depth {
            return Err(invalid(
                "the GeoTIFF's samples are not whole bytes; convert it with: gdal_translate -ot Float32 in.tif out.tif",
            ));
        }
        for (at, pixel) in chunk.chunks(depth).take(columns * rows).enumerate() {
            let first = ((top + at / columns) * nx + left + at % columns) * bands + plane;
            samples[first..][..depth].copy_from_slice(pixel);
        }
    }
    Ok(samples)
}

fn decode(decoded: DecodingResult, mut nodata: f64) -> Vec<f64> {
    fn widen<T: Into<f64>>(samples: Vec<T>) -> Vec<f64> {
        samples.into_iter().map(Into::into).collect()
    }
    let mut samples = match decoded {
        DecodingResult::U8(samples) => widen(samples),
        DecodingResult::U16(samples) => widen(samples),
        DecodingResult::U32(samples) => widen(samples),
        DecodingResult::I8(samples) => widen(samples),
        DecodingResult::I16(samples) => widen(samples),
        DecodingResult::I32(samples) => widen(samples),
        DecodingResult::F16(samples) => widen(samples),
        DecodingResult::U64(samples) => samples.into_iter().map(|sample| sample as f64).collect(),
        DecodingResult::I64(samples) => samples.into_iter().map(|sample| sample as f64).collect(),
        DecodingResult::F64(samples) => samples,
        DecodingResult::F32(samples) => {
            nodata = f64::from(nodata as f32);
            widen(samples)
        }
    };
    samples
        .iter_mut()
        .filter(|sample| **sample == nodata)
        .for_each(|sample| *sample = f64::NAN);
    samples
}

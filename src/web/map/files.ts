// The files that a map can be downloaded as.

export const GRID_FILES = [
  { format: "geotiff", label: "GeoTIFF", extension: "tif" },
  { format: "geojson", label: "GeoJSON", extension: "geojson" },
  { format: "csv", label: "CSV", extension: "csv" },
  { format: "png", label: "PNG", extension: "png" },
];

# Prints the CPU seconds in which gstat kriges one day (CSV of lon, lat, value on stdin) to a square grid of the given side.
side <- as.integer(commandArgs(trailingOnly = TRUE))
day <- read.csv(file("stdin"))

# Planar kilometres spare gstat the great-circle distances, which is its faster path.
km_per_degree <- 111.2
day$east <- km_per_degree * cospi(mean(day$lat) / 180) * day$lon
day$north <- km_per_degree * day$lat
cells <- expand.grid(lapply(day[c("east", "north")], function(km) seq(min(km), max(km), length.out = side)))
cells <- sp::SpatialPixels(sp::SpatialPoints(cells))
sp::coordinates(day) <- c("east", "north")
variogram <- gstat::vgm(psill = 1.3, model = "Exp", range = 700, nugget = 0.17)

time_once <- function(attempt) {
  spent <- system.time(gstat::krige(sqrt(pmax(value, 0)) ~ 1, day, cells, variogram, debug.level = 0))
  spent[["user.self"]] + spent[["sys.self"]]
}
cat(min(sapply(1:5, time_once)))

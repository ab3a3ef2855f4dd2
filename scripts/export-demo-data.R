#!/usr/bin/env Rscript
# Exports gstat's DE_RB_2005 to data/demo. Run it from the repository's root; it needs r-cran-gstat and r-cran-sf.
suppressMessages(library(spacetime))
data(DE_RB_2005, package = "gstat")

sites <- DE_RB_2005@sp
ids <- as.character(sites$station_european_code)
position <- round(sf::sf_project("EPSG:32632", "OGC:CRS84", sp::coordinates(sites)), 5)
stations <- data.frame(station = ids, lon = position[, 1], lat = position[, 2], altitude = sites$station_altitude)

index <- DE_RB_2005@index
days <- format(zoo::index(DE_RB_2005@time), "%Y-%m-%d", tz = "UTC")
readings <- data.frame(station = ids[index[, 1]], time = days[index[, 2]], pm10 = DE_RB_2005@data$PM10)

write.csv(stations, "data/demo/stations.csv", row.names = FALSE, quote = FALSE)
write.csv(readings, gzfile("data/demo/readings.csv.gz", compression = 9), row.names = FALSE, quote = FALSE)

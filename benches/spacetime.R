# Reads a CSV of x, y, z (km from the Earth's centre), day, value and held_out on stdin: every station on every day, day by day.
# Prints the CPU seconds of the task named as an argument, variogram or krige, and then its result as CSV.
suppressMessages({ library(sp); library(spacetime); library(gstat) })
rows <- read.csv(file("stdin"))
days <- as.POSIXct("2000-01-01", tz = "UTC") + 86400 * unique(rows$day)
sites <- function(part) SpatialPoints(part[part$day == 0, c("x", "y", "z")])
known <- rows[rows$held_out == 0, ]
panel <- STFDF(sites(known), days, known["value"])

spent <- system.time(result <- if (commandArgs(trailingOnly = TRUE) == "variogram") {
  found <- variogramST(value ~ 1, panel, tlags = 0:6, cutoff = 300, width = 20, progress = FALSE)
  na.omit(as.data.frame(found)[c("np", "dist", "gamma")])
} else {
  # gstat keeps the most correlated of the nearest 100. Under this model they are the nearest in km + 120 * days,
  # except where one of those is not among the 100.
  model <- vgmST("separable", space = vgm(1, "Exp", 360), time = vgm(1, "Exp", 3), sill = 100)
  attr(model, "temporal unit") <- "days"
  targets <- STF(sites(rows[rows$held_out == 1, ]), days[1:30])
  krigeST(value ~ 1, as(panel, "STSDF"), targets, model, nmax = 50, stAni = 120 / 86400, computeVar = TRUE, progress = FALSE)@data
})
cat(spent[["user.self"]] + spent[["sys.self"]], "\n")
write.csv(result, row.names = FALSE)

# Fits mgcv's bam to a CSV of station, lon, lat, day, value, held_out and the covariates named as arguments, on stdin.
# Prints the held-out RMSE, then the least CPU seconds of three fits: by default, and with discrete = TRUE.
rows <- read.csv(file("stdin"))
rows$east <- 111.2 * cospi(mean(rows$lat) / 180) * rows$lon
rows$north <- 111.2 * rows$lat
known <- transform(rows[rows$held_out == 0, ], station = factor(station))
# Any known station will do, since its offset is left out of the predictions.
unseen <- transform(rows[rows$held_out == 1, ], station = known$station[1])

smooths <- c(sprintf("s(east, north, k = %d)", min(30, nrow(unique(known[c("east", "north")])))),
             sprintf("s(day, k = %d)", min(50, length(unique(known$day)))),
             sprintf("s(%s)", commandArgs(trailingOnly = TRUE)), "s(station, bs = 're')")
formula <- reformulate(smooths, "sqrt(pmax(value, 0))")
fit <- mgcv::bam(formula, data = known)
seconds <- function(discrete) {
  min(replicate(3, sum(system.time(mgcv::bam(formula, data = known, discrete = discrete))[c("user.self", "sys.self")])))
}
root <- predict(fit, unseen, se.fit = TRUE, exclude = "s(station)")
expected <- root$fit^2 + root$se.fit^2 + fit$sig2 * (1 + 1 / fit$sp[["s(station)"]])
cat(sqrt(mean((expected - unseen$value)^2)), seconds(FALSE), seconds(TRUE))

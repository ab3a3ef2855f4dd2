# Fits mgcv's bam to a CSV of lon, lat, day, value, held_out and the covariates named as arguments, on stdin.
# Prints the held-out RMSE, then the least CPU seconds of three fits: by default, and with discrete = TRUE.
rows <- read.csv(file("stdin"))
rows$east <- 111.2 * cospi(mean(rows$lat) / 180) * rows$lon
rows$north <- 111.2 * rows$lat
known <- rows[rows$held_out == 0, ]
unseen <- rows[rows$held_out == 1, ]

smooths <- c("s(east, north, k = 10)", sprintf("s(day, k = %d)", min(50, length(unique(known$day)))),
             sprintf("s(%s)", commandArgs(trailingOnly = TRUE)))
formula <- reformulate(smooths, "sqrt(pmax(value, 0))")
fit <- mgcv::bam(formula, data = known)
seconds <- function(discrete) {
  min(replicate(3, sum(system.time(mgcv::bam(formula, data = known, discrete = discrete))[c("user.self", "sys.self")])))
}
root <- predict(fit, unseen, se.fit = TRUE)
expected <- root$fit^2 + root$se.fit^2 + fit$sig2
cat(sqrt(mean((expected - unseen$value)^2)), seconds(FALSE), seconds(TRUE))

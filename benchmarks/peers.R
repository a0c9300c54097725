# Times geepack or gee for peers.py. Arguments: the package, a CSV file, the structure, and seconds to repeat for.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
data <- read.csv(arguments[2])
model <- reformulate(c(grep("^x", names(data), value = TRUE), "offset(log(exposure))"), "y")

fit <- function(data, structure) {
  if (arguments[1] == "geepack") {
    return(geeglm(model, poisson, data, id = id, waves = visit, corstr = structure))
  }
  corstr <- if (structure == "ar1") "AR-M" else structure
  capture.output(result <- suppressMessages(gee(model, id = id, data = data, family = poisson, corstr = corstr)))
  result
}

invisible(fit(data[round(seq(1, nrow(data), length.out = 200)), ], "independence"))
cat("ready\n")
flush(stdout())
times <- numeric()
while (sum(times) < as.numeric(arguments[4])) {
  start <- Sys.time()
  result <- fit(data, arguments[3])
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times), coef(result)[["x1"]], "\n")

# Passing-Bablok regression with bootstrap limits of the bias. Arguments: the table, and resamples.
suppressPackageStartupMessages({library(mcr); library(jsonlite)})
given <- commandArgs(trailingOnly = TRUE)
table <- read.csv(given[1])
time <- system.time(invisible(capture.output({
  fit <- mcreg(table$x, table$y, method.reg = "PaBa", method.ci = "bootstrap",
               method.bootstrap.ci = "quantile", nsamples = as.integer(given[2]))
  bias <- calcBias(fit, x.levels = 2)
})))
found <- list(estimate = bias[1, "Bias"], lower = bias[1, "LCI"], upper = bias[1, "UCI"])
found$seconds <- time[["user.self"]] + time[["sys.self"]]
cat(toJSON(found, auto_unbox = TRUE, digits = NA), "\n")

# mice's defaults, with a linear model pooled over the sets. Arguments: the table, and the sets.
suppressPackageStartupMessages({library(mice); library(jsonlite)})
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
analyse <- function(rows, sets) {
  imputed <- mice(rows, m = sets, printFlag = FALSE, seed = 1)
  pooled <- summary(pool(lapply(complete(imputed, "all"), function(set) lm(y ~ ., set))))
  list(estimate = pooled$estimate, std_error = pooled$std.error)
}

invisible(analyse(head(table, 200), 2))
time <- system.time(found <- analyse(table, as.integer(arguments[2])))
found$seconds <- time[["user.self"]] + time[["sys.self"]]
cat(toJSON(found, auto_unbox = TRUE, digits = NA), "\n")

# A Cox model with its test of proportional hazards. Argument: the table.
suppressPackageStartupMessages({library(survival); library(jsonlite)})
table <- data.table::fread(commandArgs(trailingOnly = TRUE)[1], data.table = FALSE)
analyse <- function(rows) {
  fit <- coxph(Surv(time, status) ~ ., rows, x = TRUE)
  list(estimate = coef(fit), std_error = sqrt(diag(vcov(fit))), statistic = cox.zph(fit)$table[, 1])
}

invisible(analyse(head(table, 100)))
time <- system.time(found <- analyse(table))
found$seconds <- time[["user.self"]] + time[["sys.self"]]
cat(toJSON(found, auto_unbox = TRUE, digits = NA), "\n")

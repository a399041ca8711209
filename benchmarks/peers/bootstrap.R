# Usage: Rscript bootstrap.R TABLE TASK RESAMPLES
suppressMessages(library(boot))
arguments <- commandArgs(TRUE)
here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "reference_limits.R"))
x <- read.csv(arguments[1])$y
task <- arguments[2]
resamples <- as.integer(arguments[3])

limit_intervals <- function(limits) {
  drawn <- boot(x, function(d, i) limits(d[i]), resamples)
  sapply(seq_along(drawn$t0), function(k) boot.ci(drawn, 0.9, "perc", index = k)$percent[4:5])
}

statistic_intervals <- function(statistic, types) {
  found <- boot.ci(boot(x, function(d, i) statistic(d[i]), resamples), type = types)
  c(found$normal[2:3], found$basic[4:5], found$percent[4:5], found$bca[4:5], found$student[4:5])
}

set.seed(1)
time <- system.time(bounds <- switch(task,
  nonparametric = limit_intervals(nonparametric),
  robust = limit_intervals(robust),
  all = limit_intervals(all_limits),
  mean = statistic_intervals(function(d) c(mean(d), var(d) / length(d)), "all"),
  median = statistic_intervals(median, c("norm", "basic", "perc", "bca"))
))
answer <- list(seconds = time[["user.self"]] + time[["sys.self"]], bounds = as.vector(bounds))
cat(jsonlite::toJSON(answer, auto_unbox = TRUE, digits = NA), "\n")

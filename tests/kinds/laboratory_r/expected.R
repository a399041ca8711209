# Rscript expected.R > expected.csv, on the simulated sheets of examples/laboratory.
suppressPackageStartupMessages({library(mcr); library(VCA); library(pROC); library(drc); library(irr)})
sheet <- function(name) read.csv(sprintf("../../../examples/laboratory/data/raw/%s.csv", name))
rows <- list()
keep <- function(analysis, table, keys, ...) {
  values <- c(...)
  rows[[length(rows) + 1]] <<- data.frame(analysis, table, keys, column = names(values), value = unname(values))
}
limits <- function(v) setNames(as.numeric(v), c("estimate", "lower", "upper"))

pairs <- sheet("comparison")
methods <- c(passing_bablok = "PaBa", deming = "Deming", weighted_deming = "WDeming")
for (method in names(methods)) {
  how <- if (method == "passing_bablok") "analytical" else "jackknife"
  invisible(capture.output(fit <- mcreg(pairs$Current, pairs$New, error.ratio = 2, method.reg = methods[[method]], method.ci = how)))
  for (term in c("Intercept", "Slope")) {
    keep("methods", "regression", sprintf("method=%s;term=%s", method, tolower(term)), limits(fit@para[term, c(1, 3, 4)]))
  }
}
grades <- sapply(pairs[4:5], match, c("negative", "trace", "1+", "2+"))
keep("ratings", "agreement", "term=kappa", estimate = kappa2(grades)$value)
keep("ratings", "agreement", "term=weighted_kappa", estimate = kappa2(grades, "equal")$value)

# Without every seventh row, the design is unbalanced.
panel <- sheet("panel")[-seq(1, 80, 7), ]
panel[1:2] <- lapply(panel[1:2], factor)
for (analyte in c("Glucose", "Urea", "Calcium")) {
  fit <- anovaVCA(reformulate("Day/Run", analyte), panel)
  found <- VCAinference(fit, VarVC = TRUE, ci.method = "satterthwaite")$ConfInt$SD$TwoSided
  sources <- c("total", "Day", "Run", "repeatability")
  for (at in 1:4) keep(analyte, "components", paste0("source=", sources[at]), estimate = fit$aov.tab[at, "SD"])
  for (at in c(1, 4)) {
    keep(analyte, "components", paste0("source=", sources[at]), df = fit$aov.tab[at, "DF"], lower = found$LCL[at], upper = found$UCL[at])
  }
}

chest <- sheet("troponin")
curves <- lapply(chest[2:3], function(x) roc(chest$Infarction, x, direction = "<", quiet = TRUE))
for (name in names(curves)) {
  test <- paste0("test=", sub(".", " ", name, fixed = TRUE))
  keep("markers", "auc", test, estimate = as.numeric(auc(curves[[name]])), std_error = sqrt(pROC::var(curves[[name]])))
  best <- coords(curves[[name]], "best", ret = c("sensitivity", "specificity", "ppv", "npv"))[1, ]
  for (measure in names(best)) keep("markers", "accuracy", paste0(test, ";measure=", measure), estimate = best[[measure]])
}
paired <- roc.test(curves[[1]], curves[[2]])
keep("markers", "comparisons", "first=New assay", lower = paired$conf.int[1], p_value = paired$p.value)

wide <- sheet("viability")
wells <- data.frame(Line = wide$Line, Dose = wide$Dose, y = unlist(wide[3:5], use.names = FALSE))
for (line in c("parental", "resistant")) for (analysis in c("curves", "fixed")) {
  known <- c(NA, NA, if (analysis == "fixed") 100 else NA, NA)
  fit <- drm(y ~ Dose, data = wells[wells$Line == line, ], fct = LL.4(fixed = known), control = drmc(relTol = 1e-14))
  found <- unname(coef(fit))
  terms <- c("slope", "bottom", "top", "ec50")[is.na(known)]
  for (at in seq_along(terms)) {
    keep(analysis, "parameters", sprintf("group=%s;term=%s", line, terms[at]), estimate = found[at] * if (at == 1) -1 else 1)
  }
  keep(analysis, "fit", paste0("group=", line), p_value = modelFit(fit)[2, "p value"])
}
write.csv(do.call(rbind, rows), stdout(), row.names = FALSE)

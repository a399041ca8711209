# Writes the simulated table.csv and expected.json. Needs lmerTest, mmrm and emmeans.
suppressMessages({library(lmerTest); library(mmrm); library(emmeans)})
set.seed(3)
d <- expand.grid(visit = paste0("v", 1:4), id = 1:48, stringsAsFactors = FALSE)
d$arm <- sample(c("a1", "a2", "a3"), 48, TRUE)[d$id]
d$site <- sample(paste0("s", 1:7), 48, TRUE)[d$id]
d$rater <- sample(paste0("r", 1:6), nrow(d), TRUE)
d$time <- round(as.integer(factor(d$visit)) + runif(nrow(d), -0.4, 0.4), 2)
d$base <- round(rnorm(48, 20, 4), 1)[d$id]
own <- rnorm(48)[d$id]
d$y <- round(
  0.5 * d$base + (d$arm == "a2") * d$time + 2 * own + (0.8 * rnorm(48)[d$id] + 0.3 * own) * d$time +
    2 * rnorm(7)[factor(d$site)] + rnorm(6)[factor(d$rater)] + rnorm(nrow(d)), 2
)
d$noise <- round(rnorm(nrow(d)) - 0.7 * ave(rnorm(nrow(d)), d$id), 2)
d$noise <- round(d$noise - 0.8 * ave(d$noise, d$id), 2)
d$event <- rbinom(nrow(d), 1, plogis(1.5 * own + 0.4 * (d$time - 2.5) + 0.5 * (d$arm == "a2")))
d$count <- rnbinom(nrow(d), size = 3, mu = d$time * exp(0.6 * own + 0.4 * (d$arm == "a2")))
d <- d[runif(nrow(d)) > 0.2, ]
write.csv(d, "table.csv", row.names = FALSE, quote = FALSE)
d <- transform(d, id = factor(id), visit = factor(visit), arm = factor(arm))

pairs_of <- function(m, ...) {
  found <- summary(contrast(emmeans(m, ..., lmer.df = "satterthwaite"), "revpairwise"), infer = TRUE)
  cbind(found$estimate, found$SE, found$df, found$lower.CL, found$p.value)
}
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
formulas <- c(
  "y ~ arm * visit + base + (1 | id)", "y ~ arm * time + (1 + time | id)",
  "y ~ arm + time + (1 + time || id)", "y ~ arm + time + (1 | site/id)",
  "y ~ arm + time + (1 + time | id) + (1 | rater)",
  "y ~ arm + time + (1 | id) + (1 + time | site) + (1 | rater)", "noise ~ arm + time + (1 | id)"
)
linear <- sapply(formulas, simplify = FALSE, function(f) {
  m <- lmer(as.formula(f), d, control = tight)
  sds <- as.data.frame(VarCorr(m))
  list(
    coefficients = unname(coef(summary(m))[, 1:3]), criterion = REMLcrit(m),
    sds = sort(sds$sdcor[is.na(sds$var2)]), correlations = I(sds$sdcor[!is.na(sds$var2)]),
    tests = lapply(1:3, function(type) unname(as.matrix(anova(m, type = type)[c(5, 4)]))),
    pairs = suppressMessages(pairs_of(m, "arm"))
  )
})
m <- mmrm(
  y ~ arm * visit + base + us(visit | id), d,
  optimizer = "BFGS", optimizer_control = list(reltol = 1e-14)
)
repeated <- list(
  coefficients = unname(coef(summary(m))[, 1:3]), sds = unname(sqrt(diag(VarCorr(m)))),
  pairs = pairs_of(m, ~ arm | visit), criterion = deviance(m)
)
of_glmer <- function(m) list(
  coefficients = unname(coef(summary(m))[, 1:2]), sd = sqrt(VarCorr(m)$id[1])
)
general <- list(
  logistic = of_glmer(glmer(event ~ arm + time + (1 | id), d, binomial, nAGQ = 25)),
  poisson = of_glmer(glmer(count ~ arm + offset(log(time)) + (1 | id), d, poisson, nAGQ = 25))
)
expected <- list(linear = linear, repeated = repeated, general = general)
jsonlite::write_json(expected, "expected.json", digits = I(7), auto_unbox = TRUE)

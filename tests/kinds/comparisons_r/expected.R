# Writes table.csv, which is simulated, and expected.json. Run it in this folder.
library(emmeans)
library(mvtnorm)
library(splines)
set.seed(1)
n <- 240
d <- data.frame(
  arm = sample(c("a", "b", "c", "d"), n, TRUE, c(4, 3, 2, 1)),
  sex = sample(c("f", "m", NA), n, TRUE, c(5, 4, 1)),
  age = round(runif(n, 20, 80))
)
d$base <- round(rnorm(n) + (d$arm == "b"), 2)
eta <- 0.3 * as.integer(factor(d$arm)) + ((d$age - 50) / 25)^2 + 0.5 * d$base - 1.5
d$y <- round(eta + rnorm(n), 1)
d$event <- rbinom(n, 1, plogis(eta))
d$count <- rpois(n, exp(eta / 2))
write.csv(d, "table.csv", row.names = FALSE, na = "", quote = FALSE)
d$arm <- factor(d$arm)
tight <- glm.control(1e-12)
logit <- function(formula, data = d) glm(formula, binomial, data, control = tight)

dunnett <- function(fit, df) {
  b <- coef(fit)[2:4]
  v <- vcov(fit)[2:4, 2:4]
  inside <- function(t) {
    pmvt(-rep(t, 3), rep(t, 3), df = df, corr = cov2cor(v), algorithm = GenzBretz(1e6, 1e-6))[1]
  }
  reach <- uniroot(function(t) inside(t) - 0.95, c(2, 3), tol = 1e-7)$root
  cbind(b, b - reach * sqrt(diag(v)), 1 - sapply(abs(b) / sqrt(diag(v)), inside))
}

within_sex <- function(fitter, test) {
  own <- d[!is.na(d$sex), ]
  wide <- fitter(~ arm * sex + base, own)
  found <- summary(contrast(emmeans(wide, ~ arm | sex, data = own), "trt.vs.ctrl"))
  p <- anova(fitter(~ arm + sex + base, own), wide, test = test)
  cbind(found$estimate, found$SE, p[2, ncol(p)])
}

standardised <- function(fit) {
  risks <- function(b) sapply(levels(d$arm), function(level) {
    mean(plogis(model.matrix(fit$formula, transform(d, arm = factor(level, levels(arm)))) %*% b))
  })
  effects <- function(b) c(risks(b)[-1] - risks(b)[1], log(risks(b)[-1] / risks(b)[1]))
  steps <- 1e-6 * diag(length(coef(fit)))
  slopes <- apply(steps, 1, function(h) (effects(coef(fit) + h) - effects(coef(fit) - h)) / 2e-6)
  cbind(effects(coef(fit)), sqrt(diag(slopes %*% vcov(fit) %*% t(slopes))))
}

ancova <- lm(y ~ arm + base, d)
curved <- lm(y ~ arm + ns(age, 4), d)
bent <- logit(event ~ arm * ns(age, 2))
trend <- summary(contrast(emmeans(ancova, "arm"), "poly"))[1, ]
ranks <- tapply(rank(d$y), d$arm, mean)
sizes <- table(d$arm)
ties <- sum(table(d$y)^3 - table(d$y)) / (12 * (n - 1))
z <- c((ranks[-1] - ranks[1]) / sqrt((n * (n + 1) / 12 - ties) * (1 / sizes[-1] + 1 / sizes[1])))
expected <- list(
  dunnett = list(linear = dunnett(ancova, n - 5), logistic = dunnett(logit(event ~ arm + base), 0)),
  subgroups = list(
    linear = within_sex(function(f, own) lm(update(f, y ~ .), own), "F"),
    logistic = within_sex(function(f, own) logit(update(f, event ~ .), own), "LRT"),
    count = within_sex(function(f, own) glm(update(f, count ~ .), poisson, own), "LRT")
  ),
  standardised = standardised(logit(event ~ arm * base + age)),
  margins = summary(
    contrast(emmeans(ancova, "arm"), "trt.vs.ctrl"), adjust = "none", delta = 0.8, side = "="
  )$p.value,
  spline = coef(summary(curved))[, 1:2],
  spline_means = summary(emmeans(curved, "arm"))$emmean,
  beyond = ns(c(0, 33, 100), knots = c(40, 55), Boundary.knots = c(20, 80))[, ],
  non_linearity = c(
    anova(lm(y ~ arm + age, d), curved)$`Pr(>F)`[2],
    anova(logit(event ~ arm * age), bent, test = "LRT")$`Pr(>Chi)`[2]
  ),
  trend = c(trend$t.ratio, trend$p.value),
  one_factor = c(oneway.test(y ~ arm, d)$p.value, kruskal.test(y ~ arm, d)$p.value),
  dunn = cbind(z, p.adjust(2 * pnorm(-abs(z)), "holm"))
)
writeLines(jsonlite::toJSON(expected, digits = I(12), pretty = TRUE), "expected.json")

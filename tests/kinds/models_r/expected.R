# Writes the simulated table.csv and expected.json. Needs MASS, car, emmeans, logistf and ordinal.
suppressMessages({library(MASS); library(emmeans); library(logistf); library(ordinal)})
set.seed(1)
n <- 150
d <- data.frame(
  a = sample(c("a1", "a2", "a3"), n, TRUE), b = sample(c("b1", "b2"), n, TRUE),
  x = round(rnorm(n, 5, 2), 2), time = round(runif(n, 0.5, 3), 2)
)
eta <- 0.5 * (d$a == "a2") - 0.4 * (d$b == "b2") + 0.2 * (d$x - 5)
d$count <- rnbinom(n, size = 2, mu = d$time * exp(eta))
d$grade <- findInterval(2 * eta + rlogis(n), c(-1, 0.3, 1.5)) + 1
d$event <- rbinom(n, 1, plogis(2 * eta))
d$rare <- ifelse(d$event == 0 & cumsum(d$event == 0) <= 5, "r2", "r1")
write.csv(d, "table.csv", row.names = FALSE, quote = FALSE)

pairs_of <- function(m) {
  found <- summary(contrast(emmeans(m, "a"), "revpairwise"), infer = TRUE)
  cbind(found$estimate, found$asymp.LCL, found$p.value)
}
of_glm <- function(m) list(
  coefficients = unname(cbind(coef(summary(m))[, 1:2], suppressMessages(confint(m)))),
  tests = car::Anova(m)[[1]], pairs = suppressMessages(pairs_of(m)), aic = AIC(m),
  dispersion = if (is.null(m$theta)) 0 else 1 / m$theta
)
exact <- glm.control(epsilon = 1e-12, maxit = 100)
cumulative <- clm(factor(grade) ~ a + b + x, data = d)
firth <- logistf(event ~ rare + a + x, d)
expected <- list(
  poisson = of_glm(glm(count ~ a * b + x + offset(log(time)), poisson, d, control = exact)),
  negative_binomial = of_glm(glm.nb(count ~ a * b + x + offset(log(time)), d, control = exact)),
  binomial = of_glm(glm(event ~ a * b + x, binomial, d, control = exact)),
  crude = unname(c(coef(m <- glm(event ~ x, binomial, d))[2], suppressMessages(confint(m))[2, ])),
  ordinal = list(
    coefficients = unname(coef(summary(cumulative))[, 1:2]), limits = unname(confint(cumulative)),
    tests = drop1(cumulative, test = "Chisq")$LRT[-1], pairs = pairs_of(cumulative),
    aic = AIC(cumulative)
  ),
  firth = unname(cbind(coef(firth), firth$ci.lower, firth$ci.upper, firth$prob))
)
jsonlite::write_json(expected, "expected.json", digits = NA, auto_unbox = TRUE)

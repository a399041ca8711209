# Writes the simulated table.csv and expected.json.
# Needs MASS, lme4, mice, mitml, ordinal, sandwich and survival.
suppressMessages({library(MASS); library(sandwich); library(mice); library(survival)})
set.seed(1)
site <- rep(1:12, c(4, 6, 8, 8, 10, 10, 10, 12, 12, 14, 16, 20))
n <- length(site)
d <- data.frame(
  site = paste0("s", site), a = c("a1", "a2", "a3")[site %% 3 + 1], b = sample(c("b1", "b2"), n, TRUE),
  x = round(rnorm(n, 5, 2), 2), time = round(runif(n, 0.5, 3), 2), stringsAsFactors = TRUE
)
eta <- 0.5 * (d$a == "a2") - 0.4 * (d$b == "b2") + 0.2 * (d$x - 5) + rnorm(12, 0, 0.5)[site]
d$y <- round(eta + rnorm(n), 2)
d$count <- rnbinom(n, size = 2, mu = d$time * exp(eta))
d$grade <- findInterval(2 * eta + rlogis(n), c(-1, 0.3, 1.5)) + 1
d$event <- rbinom(n, 1, plogis(eta))
d$days <- round(100 * rexp(n, exp(eta)), 1) + 0.1
d$x_gaps <- replace(d$x, sample(n, 30), NA)
d$b_gaps <- replace(d$b, sample(n, 15), NA)
d$y_gaps <- replace(d$y, sample(n, 25), NA)
write.csv(d, "table.csv", row.names = FALSE, quote = FALSE)

exact <- glm.control(epsilon = 1e-12, maxit = 100)
covariance <- function(m) vcovCL(m, d$site, "HC3")
spread <- function(move) unname(sqrt(rowSums(sapply(levels(d$site), move)^2)))
# Mancl and DeRouen's is one scoring step. Where a GLM's weights vary, vcovCL's HC3 is not that.
cr3 <- function(m) spread(function(left) {
  step <- update(m, subset = d$site != left, start = coef(m), control = list(maxit = 1), evaluate = FALSE)
  step$formula <- eval(step$formula)
  coef(suppressWarnings(eval(step))) - coef(m)
})
linear <- lm(y ~ a + b + x, d)
theta <- glm.nb(count ~ a + b + x + offset(log(time)), d, control = exact)$theta
cumulative <- ordinal::clm(factor(grade) ~ a + b + x, data = d)
one_step <- function(left) {
  others <- update(cumulative, data = d[d$site != left, ], doFit = FALSE)
  others$par <- coef(cumulative)
  others$clm.nll(others)
  slope <- others$clm.grad(others)
  drop(solve(others$clm.hess(others), slope))
}
mixed <- function(rows) lme4::fixef(suppressMessages(lme4::lmer(y ~ a + b + x + (1 | site), rows)))
clustered <- list(
  linear = unname(sqrt(diag(covariance(linear)))),
  logistic = cr3(glm(event ~ a + b + x, binomial, d, control = exact)),
  poisson = cr3(glm(count ~ a + b + x + offset(log(time)), poisson, d, control = exact)),
  negative_binomial = cr3(
    glm(count ~ a + b + x + offset(log(time)), negative.binomial(theta), d, control = exact)
  ),
  ordinal = spread(one_step),
  mixed = spread(function(left) mixed(d[d$site != left, ]) - mixed(d)),
  cox = unname(sqrt(diag(vcov(coxph(Surv(days, event) ~ a + b + x, d, cluster = site)))))
)
f <- drop(coef(linear)[2:3] %*% solve(covariance(linear)[2:3, 2:3], coef(linear)[2:3])) / 2

# mice's own sets, given as the rows that lend their values, so that only the pooling is compared.
gaps <- c("y_gaps", "b_gaps", "x_gaps")
sets <- mice(d[c(gaps, "a", "event")], m = 6, method = "pmm", printFlag = FALSE, seed = 1)
donors <- lapply(setNames(nm = gaps), function(name) {
  t(sapply(sets$imp[[name]], function(own) match(as.character(own), as.character(d[[name]])) - 1))
})
pooled <- function(fits) {
  found <- pool(fits)$pooled
  list(estimate = found$estimate, std_error = sqrt(found$t), df = found$df, fmi = found$fmi)
}
full <- with(sets, lm(y_gaps ~ a + b_gaps + x_gaps))
expected <- list(
  clustered = clustered, f = f, donors = donors, linear = pooled(full),
  logistic = pooled(with(sets, glm(event ~ a + b_gaps + x_gaps, binomial, control = exact))),
  d1 = D1(full, with(sets, lm(y_gaps ~ b_gaps + x_gaps)))$result[1]
)
jsonlite::write_json(expected, "expected.json", digits = 10, auto_unbox = TRUE)

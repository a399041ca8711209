# Writes the simulated tables.csv and expected.json. Needs survival 3 and jsonlite.
library(survival)
set.seed(1)
plans <- expand.grid(tied = c(FALSE, TRUE), stratified = c(FALSE, TRUE), delayed = c(FALSE, TRUE))
tables <- expected <- list()
for (i in seq_len(nrow(plans))) {
  plan <- plans[i, ]
  n <- sample(60:90, 1)
  d <- data.frame(
    table = i, arm = sample(c("a", "b", "c"), n, TRUE), x = round(rnorm(n, 50, 10), 1),
    site = if (plan$stratified) sample(c("p", "q", "r"), n, TRUE) else "p",
    family = paste0("f", sample(25, n, TRUE))
  )
  rounded <- function(t) if (plan$tied) ceiling(t) else round(t + 0.001, 3)
  d$start <- if (plan$delayed) rounded(runif(n, 0, 4)) * rbinom(n, 1, 0.6) else 0
  span <- rexp(n, exp(0.6 * (d$arm == "b") + (d$x - 50) / 20 + (d$site == "q")) / 8)
  limit <- runif(n, 2, 25)
  d$stop <- d$start + rounded(pmin(span, limit))
  d$status <- as.integer(span < limit)
  d$cause <- d$status * sample(c(1, 1, 2), n, TRUE)
  tables[[i]] <- d

  y <- if (plan$delayed) Surv(d$start, d$stop, d$status) else Surv(d$stop, d$status)
  cox <- coxph(y ~ arm + x + strata(site), d)
  robust <- coxph(y ~ arm + x + strata(site), d, cluster = family)
  rise <- function(smaller) 2 * (cox$loglik[2] - coxph(smaller, d)$loglik[2])
  curve <- survfit(y ~ arm, d, conf.type = "log-log")
  at <- function(fit) summary(fit, times = c(3, 5))
  means <- summary(curve, rmean = 5)$table
  ends <- factor(d$cause, 0:2)
  states <- if (plan$delayed) Surv(d$start, d$stop, ends) else Surv(d$stop, ends)
  incidence <- at(survfit(states ~ arm, d, id = seq_len(n)))
  expected[[i]] <- list(
    delayed = plan$delayed,
    coefficients = cbind(coef(cox), sqrt(diag(vcov(cox)))),
    anova = c(rise(y ~ x + strata(site)), rise(y ~ arm + strata(site))),
    crude = coef(coxph(y ~ arm + strata(site), d)),
    proportionality = cox.zph(cox)$table[, 1],
    # The score test of the exact likelihood is the log-rank test, which survdiff has only without entry.
    log_rank = if (plan$delayed) {
      if (!plan$tied) coxph(y ~ arm + strata(site), d)$score
    } else {
      survdiff(y ~ arm + strata(site), d)$chisq
    },
    survival = with(at(curve), cbind(surv, std.err, lower, upper)),
    medians = means[, c("median", "0.95LCL", "0.95UCL")],
    means = means[, c("rmean", "se(rmean)")],
    follow_up = summary(survfit(Surv(stop - start, 1 - status) ~ 1, d))$table[["median"]],
    incidence = cbind(incidence$pstate[, 2], incidence$std.err[, 2]),
    robust = sqrt(diag(vcov(robust))),
    robust_log_rank = coxph(y ~ arm + strata(site), d, cluster = family)$rscore[1],
    robust_survival = at(survfit(y ~ arm, d, cluster = family, id = seq_len(n), robust = TRUE))$std.err
  )
}
write.csv(do.call(rbind, tables), "tables.csv", row.names = FALSE, quote = FALSE)
jsonlite::write_json(expected, "expected.json", digits = I(9), auto_unbox = TRUE, na = "null", null = "null")

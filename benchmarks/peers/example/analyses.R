# One function for each kind. Each writes tables, draws figures and returns its main answers.

two_groups <- function(y, group, priors, bounds) {
  groups <- setNames(split(y, group), c("reference", "other"))
  first <- seq_along(groups$reference)
  welch_t <- function(y, i) {
    a <- y[i[first]]
    b <- y[i[-first]]
    (mean(b) - mean(a)) / sqrt(var(a) / length(a) + var(b) / length(b))
  }
  tests <- with(groups, list(
    welch = t.test(other, reference),
    student = t.test(other, reference, var.equal = TRUE),
    ranks = wilcox.test(other, reference, conf.int = TRUE, exact = FALSE),
    above = t.test(other, reference, "greater", bounds[1])
  ))
  permuted <- boot(unlist(groups, use.names = FALSE), welch_t, 9999, sim = "permutation")
  p <- c(sapply(tests, `[[`, "p.value"), permutation = mean(abs(permuted$t) >= abs(permuted$t0)))
  tabulate_as("tests", p)
  sizes <- setNames(as.list(lengths(groups)), c("n_reference", "n_other"))
  draws <- do.call(rbind, lapply(priors, function(prior) {
    cbind(stan("groups", c(groups, sizes, flat = as.integer(prior == "flat"))), .prior = prior)
  }))
  draws$difference <- draws$mu.2 - draws$mu.1
  by_prior <- split(draws$difference, draws$.prior)
  tabulate_as("probabilities", sapply(by_prior, function(d) mean(d > bounds[1] & d < bounds[2])))
  limits <- cbind(sapply(tests[1:3], `[[`, "conf.int"), sapply(by_prior, quantile, c(0.025, 0.975)))
  forest("difference", colnames(limits), colMeans(limits), limits[1, ], limits[2, ])
  observed <- data.frame(y, group)
  draw("groups", ggplot(observed, aes(group, y)) + geom_boxplot() + geom_jitter(width = 0.15))
  draw("posterior", ggplot(draws, aes(difference, colour = .prior)) + geom_density())
  replicated <- data.frame(
    y = with(draws[1:2000, ], rnorm(4000, c(mu.1, mu.2), c(sigma.1, sigma.2))),
    group = rep(levels(group), each = 2000)
  )
  draw("predictive", ggplot(observed, aes(y, after_stat(density))) +
    geom_histogram(bins = 15) + geom_density(data = replicated) + facet_wrap(~group))
  traces(draws[draws$.prior == priors[1], ])
  list(classical = p[1:2], posterior = sapply(by_prior, mean))
}

# Draws the posterior slopes beside the classical ones, and returns their means.
posterior_slopes <- function(model, logistic) {
  x <- model.matrix(model)[, -1]
  y <- model.response(model.frame(model))
  units <- apply(x, 2, function(column) if (all(column %in% 0:1)) 1 else 2 * sd(column))
  spread <- if (logistic) 1 else sd(y)
  draws <- stan("regression", list(
    n = nrow(x), k = ncol(x), x = unname(scale(x, scale = units)),
    y = if (logistic) y else (y - mean(y)) / spread, logistic = as.integer(logistic)
  ))
  slopes <- t(draws[paste0("beta.", seq_along(units))]) * spread / units
  limits <- unname(rbind(confint(model)[-1, ], t(apply(slopes, 1, quantile, c(0.025, 0.975)))))
  method <- rep(c("classical", "Bayesian"), each = ncol(x))
  estimates <- unname(c(coef(model)[-1], rowMeans(slopes)))
  forest("coefficients", colnames(x), estimates, limits[, 1], limits[, 2], method)
  traces(draws)
  rowMeans(slopes)
}

linear_model <- function(formula, data, factors, covariate = NULL) {
  data <- na.omit(data[all.vars(formula)])
  model <- lm(formula, data)
  summed <- lm(formula, data, contrasts = sapply(factors, function(f) "contr.sum", simplify = FALSE))
  for (table in list(anova(model), Anova(model), Anova(summed, type = 3))) tabulate_as("anova", table)
  tabulate_as("collinearity", vif(summed))
  means <- do.call(rbind, lapply(factors, function(factor) {
    grid <- emmeans(model, factor)
    tabulate_as("contrasts", summary(pairs(grid, reverse = TRUE), infer = TRUE))
    setNames(as.data.frame(grid), c("level", "mean", "se", "df", "lower", "upper"))
  }))
  with(means, forest("means", level, mean, lower, upper))
  draw("interaction", emmip(model, reformulate(factors[1], factors[2]), CIs = TRUE))
  data <- cbind(data, fitted = fitted(model), residual = rstudent(model), y = model$model[[1]])
  panels <- data.frame(
    x = c(data$fitted, qqnorm(data$residual, plot.it = FALSE)$x, hatvalues(model)),
    residual = data$residual, panel = rep(c("fitted", "normal", "leverage"), each = nrow(data))
  )
  draw("residuals", ggplot(panels, aes(x, residual)) + geom_point() + facet_wrap(~panel, scales = "free"))
  if (length(covariate)) {
    draw("fitted", ggplot(data, aes(.data[[covariate]], y, colour = .data[[factors[1]]])) +
      geom_point() + geom_line(aes(y = fitted, linetype = .data[[factors[2]]])))
  }
  list(classical = coef(model), posterior = posterior_slopes(model, FALSE))
}

logistic_model <- function(formula, data, curves) {
  model <- glm(formula, binomial, data)
  tabulate_as("anova", Anova(model))
  ages <- list(Age = seq(1, 70, 3))
  draw("probabilities", emmip(model, curves, at = ages, type = "response", CIs = TRUE))
  events <- model$y[order(-fitted(model))]
  tenths <- cut(rank(fitted(model)), 10)
  panels <- rbind(
    data.frame(x = cumsum(!events) / sum(!events), y = cumsum(events) / sum(events), panel = "ROC"),
    data.frame(x = tapply(fitted(model), tenths, mean), y = tapply(model$y, tenths, mean), panel = "calibration")
  )
  draw("calibration", ggplot(panels, aes(x, y)) + geom_line() + geom_abline() + facet_wrap(~panel))
  list(classical = coef(model), posterior = posterior_slopes(model, TRUE))
}

describe <- function(data, group) {
  numeric <- sapply(data, is.numeric)
  summarise <- function(x) c(sd = sd(x, TRUE), mean = mean(x, na.rm = TRUE), quantile(x, na.rm = TRUE))
  numbers <- lapply(data[numeric], function(x) sapply(c(list(all = x), split(x, group)), summarise))
  tabulate_as("numbers", do.call(rbind, numbers))
  tabulate_as("factors", do.call(rbind, lapply(data[!numeric], function(x) prop.table(table(x, group), 2))))
  scores <- as.data.frame(scale(data.matrix(data)))
  limits <- sapply(scores, function(x) t.test(x ~ group)$conf.int)
  forest("differences", names(data), colMeans(limits), limits[1, ], limits[2, ])
  draw("distributions", ggplot(data.frame(stack(data[numeric]), group), aes(values, fill = group)) +
    geom_histogram(bins = 20) + facet_wrap(~ind, scales = "free"))
  list(classical = unlist(lapply(numbers, function(summary) summary["sd", ])))
}

independence <- function(features, outcome, strata = NULL) {
  tests <- lapply(features, chisq.test, outcome, correct = FALSE)
  p <- sapply(tests, function(test) {
    if (min(test$expected) >= 5) return(test$p.value)
    fisher.test(test$observed, simulate.p.value = TRUE, B = 1e5)$p.value
  })
  statistic <- sapply(tests, `[[`, "statistic")
  v <- sqrt(statistic / length(outcome))
  ranking <- data.frame(feature = names(features), statistic, v, p, adjusted = p.adjust(p, "BH"))
  tabulate_as("tests", ranking)
  cells <- do.call(rbind, Map(function(test, feature) {
    counts <- unclass(test$observed)
    data.frame(level = paste(feature, rownames(counts)), no = counts[, 1], yes = counts[, 2], residual = test$stdres[, 2])
  }, tests, names(features)))
  rate <- function(q) qbeta(q, cells$yes + 0.5, cells$no + 0.5)
  forest("rates", cells$level, rate(0.5), rate(0.025), rate(0.975))
  draw("residuals", ggplot(cells, aes(residual, level)) + geom_col())
  if (is.null(strata)) {
    draw("ranking", ggplot(ranking, aes(v, reorder(feature, v))) + geom_point())
  } else {
    tabulate_as("conditional", mantelhaen.test(features[[1]], outcome, strata)[1:3])
    draw("adjusted", ggplot(na.omit(data.frame(level = features[[1]], outcome, strata)), aes(level, fill = outcome)) +
      geom_bar(position = "fill") + facet_wrap(~strata))
  }
  list(classical = statistic[order(names(features))])
}

stability <- function(formula, data, fewer) {
  full <- lm(formula, data)
  terms <- labels(full)
  coefficients <- names(coef(full))
  select <- function(rows) {
    rows <- rows[abs(rstudent(lm(formula, rows))) <= 3, ]
    model <- step(do.call(lm, list(formula, rows)), direction = "backward", k = log(nrow(rows)), trace = 0)
    c(terms %in% labels(model), coef(model)[coefficients])
  }
  half <- function(rows, unused) rows[sample(nrow(rows), nrow(rows) %/% 2), ]
  runs <- list(
    bootstrap = boot(data, function(rows, i) select(rows[i, ]), fewer)$t,
    subsample = boot(data, select, fewer, sim = "parametric", ran.gen = half)$t
  )
  chosen <- lapply(runs, function(run) `colnames<-`(run[, seq_along(terms)], terms))
  share <- unlist(lapply(chosen, colMeans), use.names = FALSE)
  error <- 2 * sqrt(share * (1 - share) / fewer)
  forest("frequencies", terms, share, share - error, share + error, rep(names(runs), each = length(terms)))
  bagged <- runs$bootstrap[, -seq_along(terms)]
  bagged[is.na(bagged)] <- 0
  limits <- apply(bagged, 2, quantile, c(0.025, 0.975))
  forest("coefficients", coefficients, colMeans(bagged), limits[1, ], limits[2, ])
  pairs <- as.data.frame.table(crossprod(chosen$bootstrap) / fewer)
  draw("pairs", ggplot(pairs, aes(Var1, Var2, fill = Freq)) + geom_tile())
  list(frequency = share)
}

reference_interval <- function(y, partition) {
  groups <- c(list(all = y), split(y, partition))
  methods <- rep(c("nonparametric", "parametric", "Box-Cox", "robust"), each = 2)
  limits <- do.call(rbind, Map(function(x, group) {
    drawn <- boot(x, function(x, i) all_limits(x[i]), 10000)
    bounds <- sapply(1:8, function(k) boot.ci(drawn, 0.9, "perc", index = k)$percent[4:5])
    data.frame(group, methods, estimate = drawn$t0, lower = bounds[1, ], upper = bounds[2, ])
  }, groups, names(groups)))
  with(limits, forest("methods", paste(group, c("lower", "upper")), estimate, lower, upper, methods))
  observed <- data.frame(y, group = partition)
  draw("distribution", ggplot(observed, aes(y)) + geom_histogram(bins = 30) +
    geom_vline(aes(xintercept = estimate), limits[limits$methods == "nonparametric", ]) + facet_wrap(~group))
  draw("normality", ggplot(observed, aes(sample = log(y))) + geom_qq() + geom_qq_line() + facet_wrap(~group))
  list(classical = limits$estimate[limits$methods == "nonparametric"])
}

bootstrap_cv <- function(y) {
  drawn <- boot(y, function(y, i) sd(y[i]) / mean(y[i]), 10000)
  found <- boot.ci(drawn, type = c("norm", "basic", "perc", "bca"))
  tabulate_as("intervals", sapply(found[4:7], function(limits) tail(c(limits), 2)))
  draw("distribution", ggplot(data.frame(cv = drawn$t), aes(cv)) +
    geom_histogram(bins = 50) + geom_vline(xintercept = found$bca[4:5]))
  list(classical = drawn$t0)
}

# BIC chooses the number of components, and only that model is sampled.
mixture <- function(y, draws = 5000) {
  best <- densityMclust(y, G = 1:4, modelNames = "V", plot = FALSE, verbose = FALSE)
  k <- best$G
  data <- list(y = y, k = k, centre = mean(range(y)), range = diff(range(y)))
  start <- list(mu = best$parameters$mean, sigma = sqrt(best$parameters$variance$sigmasq))
  chains <- mclapply(1:4, function(chain) {
    seeded <- c(start, .RNG.name = "base::Mersenne-Twister", .RNG.seed = chain)
    model <- jags.model(file.path(here, "mixture.jags"), data, seeded, quiet = TRUE)
    as.matrix(coda.samples(model, c("mu", "sigma", "weight"), draws, progress.bar = "none"))
  })
  sampled <- diagnosed(chains)
  traces(sampled)
  parameters <- sampled[seq_len(3 * k)]
  limits <- sapply(parameters, quantile, c(0.025, 0.975))
  forest("components", names(parameters), colMeans(parameters), limits[1, ], limits[2, ])
  draw("comparison", ggplot(data.frame(k = 1:4, bic = -best$BIC[, 1]), aes(k, bic)) + geom_point())
  fitted <- data.frame(y, density = best$density, doubt = best$uncertainty)
  draw("fit", ggplot(fitted, aes(y)) +
    geom_histogram(aes(y = after_stat(density)), bins = 40) + geom_line(aes(y = density)))
  tabulate_as("membership", best$z)
  list(posterior = colMeans(parameters[1:k]))
}

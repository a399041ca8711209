# The classical work of each kind. Usage: scaling.R KIND TABLE RESAMPLES
arguments <- commandArgs(TRUE)
here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "reference_limits.R"))
kind <- arguments[1]
resamples <- as.integer(arguments[3])
large <- file.size(arguments[2]) > 1e6
read <- if (large) data.table::fread else read.csv
d <- as.data.frame(read(arguments[2], stringsAsFactors = TRUE))

cpu <- function(work) {
  start <- proc.time()
  force(work)
  sum((proc.time() - start)[1:2])
}

resample <- function(data, statistic, ...) boot(data, statistic, resamples, ...)

kinds <- list(
  two_groups = function() {
    groups <- split(d$y, d$arm)
    welch <- t.test(groups$b, groups$a)
    student <- t.test(groups$b, groups$a, var.equal = TRUE)
    ranks <- wilcox.test(groups$b, groups$a, conf.int = !large)
    # twinfer leaves the permutation test out when both groups are larger than this.
    if (min(lengths(groups)) <= 2500) {
      first <- seq_along(groups$a)
      resample(d$y, function(y, i) {
        a <- y[i[first]]
        b <- y[i[-first]]
        (mean(b) - mean(a)) / sqrt(var(a) / length(a) + var(b) / length(b))
      }, sim = "permutation")
    }
    c(welch$statistic, student$statistic)
  },
  linear_model = function() {
    model <- lm(y ~ site * arm + x, d)
    confint(model)
    grid <- ref_grid(model)
    for (factor in c("site", "arm")) summary(pairs(emmeans(grid, factor)), infer = TRUE)
    head(Anova(model)$`F value`, -1)
  },
  logistic_model = function() {
    model <- glm(event ~ arm + x + y, binomial, d)
    if (large) confint.default(model) else confint(model)
    drop1(model, test = "LRT")$LRT[-1]
  },
  independence = function() {
    tests <- lapply(d[c("arm", "site")], chisq.test, d$event, correct = FALSE)
    p.adjust(sapply(tests, `[[`, "p.value"), "BH")
    sapply(tests, `[[`, "statistic")
  },
  mixture = function() {
    bic <- mclustBIC(d$mixed, G = 1:4, modelNames = "V", verbose = FALSE)
    summary(bic, d$mixed)
    -bic[1:2]
  },
  stability = function() {
    select <- function(rows) {
      p <- coef(summary(lm(y ~ x + level + mixed, rows)))[-1, 4]
      kept <- coef(lm(reformulate(c("1", names(p)[p < 0.05]), "y"), rows))[names(p)]
      ifelse(is.na(kept), 0, kept)
    }
    half <- function(rows, unused) rows[sample(nrow(rows), nrow(rows) %/% 2), ]
    resample(d, function(rows, i) select(list2DF(lapply(rows, `[`, i))))
    resample(d, select, sim = "parametric", ran.gen = half)
    coef(lm(y ~ x + level + mixed, d))
  },
  reference_interval = function() {
    drawn <- resample(d$level, function(x, i) all_limits(x[i]))
    apply(drawn$t, 2, quantile, c(0.05, 0.95))
    drawn$t0[1:4]
  },
  bootstrap = function() {
    drawn <- resample(d$level, function(x, i) {
      x <- x[i]
      c(mean(x), var(x) / length(x))
    })
    boot.ci(drawn, L = d$level - mean(d$level))
    drawn$t0[1]
  },
  describe = function() {
    prop.table(addmargins(table(d$site, d$arm), 2), 2)
    summarise <- function(x) c(sd = sd(x), mean = mean(x), quantile(x))
    found <- lapply(d[c("y", "level")], function(x) sapply(c(list(x), split(x, d$arm)), summarise))
    sapply(found, function(summary) summary["sd", ])
  },
  two_risks = function() {
    counts <- table(d$arm, 1 - d$event)
    prop.test(counts)
    if (!large) fisher.test(counts)
    apply(counts, 1, function(row) prop.test(row[1], sum(row), correct = FALSE)$conf.int[1])
  },
  outcomes = function() {
    p.adjust(sapply(d[1:4], function(y) t.test(y[d$arm == "b"], y[d$arm == "a"])$p.value))
  },
  count_model = function() {
    model <- glm.nb(count ~ arm + x, d)
    if (large) confint.default(model) else confint(model)
    drop1(model, test = "LRT")
    coef(model)
  },
  ordinal_model = function() {
    model <- polr(factor(grade) ~ arm + x, d, Hess = TRUE)
    confint(model)
    drop1(model, test = "Chisq")$LRT[-1]
  },
  survival = function() {
    model <- coxph(Surv(days, event) ~ arm + x, d)
    cox.zph(model)
    survfit(Surv(days, event) ~ arm, d)
    survdiff(Surv(days, event) ~ arm, d)
    coef(model)
  },
  random_intercept = function() coef(summary(lmer(score ~ arm + x + (1 | person), d)))[, 1],
  repeated = function() {
    model <- mmrm(score ~ arm * site + us(site | person), transform(d, person = factor(person)))
    summary(pairs(emmeans(model, ~ arm | site)))
    coef(model)[1:2]
  },
  cluster = function() {
    model <- lm(score ~ arm + x, d)
    vcovCL(model, d$person, "HC3")
    coef(model)
  },
  impute = function() {
    summary(pool(with(mice(d, 5, printFlag = FALSE), lm(y ~ arm + x + gappy))))$estimate[1]
  },
  flow = function() c(sum(table(d$arm)), sum(table(d$arm[d$x > -1 & d$event == 0]))),
  method_comparison = function() {
    lines <- lapply(c("Deming", "WDeming", "PaBa"), function(method) {
      mcreg(d$level, d$again, method.reg = method, nsamples = resamples)
    })
    lines[[1]]@para[, 1]
  },
  precision = function() {
    means <- ave(d$score, d$person)
    days <- length(unique(d$person))
    squares <- c(sum((d$score - means)^2) / (nrow(d) - days), sum((means - mean(means))^2) / (days - 1))
    sqrt(squares[1])
  },
  diagnostic_accuracy = function() {
    curves <- lapply(d[c("x", "y")], function(x) roc(d$event, x, direction = "<", ci = TRUE, quiet = TRUE))
    lapply(curves, coords, "best")
    roc.test(curves$x, curves$y)
    sapply(curves, auc)
  },
  dose_response = function() {
    start <- c(top = 100, bottom = 0, middle = 3, scale = 1)
    model <- nls(response ~ SSfpl(log(dose), top, bottom, middle, scale), d, start)
    exp(coef(summary(model))["middle", 1])
  },
  preparation = function() {
    people <- fread(file.path(dirname(arguments[2]), "people.csv"))
    long <- melt(people[as.data.table(d), on = "person"], measure.vars = c("y", "level"))
    long[, scaled := value / weight]
    sd(long[x > -1, lapply(.SD, mean), by = .(person, variable)]$scaled)
  }
)

packages <- switch(kind,
  linear_model = c("car", "emmeans"), mixture = "mclust",
  two_groups = , stability = , reference_interval = , bootstrap = "boot",
  count_model = , ordinal_model = "MASS", survival = "survival", random_intercept = "lmerTest",
  repeated = c("mmrm", "emmeans"), cluster = "sandwich", impute = "mice", method_comparison = "mcr",
  diagnostic_accuracy = "pROC", preparation = "data.table"
)
for (package in packages) library(package, character.only = TRUE)
seconds <- cpu(answer <- kinds[[kind]]())
# Written by hand, so that a short run is not charged for loading jsonlite.
numbers <- paste(sprintf("%.17g", answer), collapse = ", ")
cat(sprintf('{"seconds": %f, "answer": [%s]}\n', seconds, numbers))

# examples/trial, from its export to a Word file. Usage: trial.R STUDY CORES
arguments <- commandArgs(TRUE)
setwd(arguments[1])
suppressMessages(for (package in c(
  "car", "emmeans", "flextable", "ggplot2", "mice", "mmrm", "officer", "splines", "survival"
)) library(package, character.only = TRUE))
theme_set(theme_classic(9))
dir.create("peer")
tables <- figures <- answers <- list()
keep <- function(name, table) invisible(tables[[name]] <<- as.data.frame(table))
draw <- function(name, plot) figures[[name]] <<- plot

forest <- function(name, term, estimate, lower, upper) {
  table <- keep(name, data.frame(term, estimate, lower, upper))
  draw(name, ggplot(table, aes(estimate, term, xmin = lower, xmax = upper)) + geom_pointrange())
  table$estimate
}
wald <- function(name, term, estimate, error, back = identity) {
  forest(name, term, back(estimate), back(estimate - 1.96 * error), back(estimate + 1.96 * error))
}
coefficients <- function(name, model, back = identity) {
  wald(name, names(coef(model)), coef(model), sqrt(diag(vcov(model))), back)
}
means <- function(name, grid) {
  found <- as.data.frame(confint(grid))
  forest(name, do.call(paste, grid@grid[names(grid@levels)]), rev(found)[[5]], rev(found)[[2]], rev(found)[[1]])
}
residual_plots <- function(name, observed, residual) {
  rows <- data.frame(observed, residual, fitted = observed - residual)
  draw(paste0(name, "_fitted"), ggplot(rows, aes(fitted, observed)) + geom_point() + geom_abline())
  draw(paste0(name, "_residuals"), ggplot(rows, aes(sample = residual)) + geom_qq() + geom_qq_line())
}

screened <- read.csv("data/raw/export.csv")
d <- transform(subset(screened, randomised == 1),
  arm = factor(arm, labels = c("usual care", "programme")), site = factor(site), sex = factor(sex),
  smoking = factor(smoking), admitted_before = factor(admitted_before),
  age_band = cut(age, c(0, 65, 75, Inf), right = FALSE)
)

n <- c(assessed = nrow(screened), randomised = nrow(d), received = sum(d$received), analysed = sum(!is.na(d$readmitted)))
answers$`flow/flow` <- n
keep("exclusions", table(screened$excluded))
keep("losses", table(d$arm, d$left))
draw("flow", ggplot(data.frame(y = 4:1, label = paste(names(n), n)), aes(0, y, label = label)) +
  geom_path() + geom_label() + theme_void())

numbers <- c("age", "bmi", "fev1_0", "score_0")
keep("baseline", aggregate(d[numbers], d["arm"], function(x) sprintf("%.1f (%.1f)", mean(x, na.rm = TRUE), sd(x, TRUE))))
for (name in c("sex", "smoking", "admitted_before", "site")) keep(name, table(d[[name]], d$arm))
gaps <- sapply(d[numbers], function(x) diff(tapply(x, d$arm, mean, na.rm = TRUE)) / sd(x, TRUE))
wald("balance", numbers, gaps, 2 / sqrt(nrow(d)))
draw("distributions", ggplot(cbind(stack(d[numbers]), arm = d$arm), aes(arm, values)) +
  geom_boxplot() + facet_wrap(~ind, scales = "free"))

difference <- function(y) {
  binary <- all(y %in% c(0, 1, NA))
  test <- if (binary) prop.test(table(d$arm, 1 - y), correct = FALSE) else t.test(y ~ d$arm)
  c(diff(test$estimate), -rev(test$conf.int), test$p.value)
}
found <- difference(d$readmitted)
answers$`primary/effects` <- forest("primary", "risk difference", found[1], found[2], found[3])
keep("fisher", fisher.test(d$arm, d$readmitted)$conf.int)
found <- apply(table(d$arm, d$readmitted), 1, function(row) with(prop.test(row[2], sum(row)), c(estimate, conf.int)))
forest("risks", levels(d$arm), found[1, ], found[2, ], found[3, ])
found <- sapply(d[c("emergency", "steroids", "antibiotics", "fall", "walk", "anxiety")], difference)
answers$`secondary/outcomes` <- forest("secondary", colnames(found), found[1, ], found[2, ], found[3, ])
keep("secondary_p", p.adjust(found[4, ]))

readmission <- readmitted ~ arm + admitted_before + age + site
# The log of the standardised risk ratio, and its variance by the delta method.
log_ratio <- function(model) {
  each <- sapply(levels(d$arm), function(level) {
    x <- model.matrix(readmission, transform(model$model, arm = factor(level, levels(d$arm))))
    risk <- c(plogis(x %*% coef(model)))
    c(log(mean(risk)), colMeans(x * risk * (1 - risk)) / mean(risk))
  })
  gap <- each[, 2] - each[, 1]
  c(gap[1], gap[-1] %*% vcov(model) %*% gap[-1])
}
logistic <- function(name, model) {
  keep(paste0(name, "_anova"), Anova(model))
  means(paste0(name, "_probabilities"), emmeans(model, "arm", type = "response"))
  y <- model$y[order(-fitted(model))]
  draw(paste0(name, "_roc"), ggplot(data.frame(x = cumsum(1 - y) / sum(1 - y), y = cumsum(y) / sum(y)), aes(x, y)) + geom_step())
}
model <- glm(readmission, binomial, d)
logistic("adjusted", model)
limits <- exp(suppressMessages(confint(model)))
forest("odds_ratios", rownames(limits), exp(coef(model)), limits[, 1], limits[, 2])
found <- log_ratio(model)
answers$`adjusted/effects` <- wald("adjusted", "risk ratio", found[1], sqrt(found[2]), exp)
found <- do.call(rbind, lapply(c("sex", "age_band", "admitted_before"), function(by) {
  wider <- glm(update(readmission, paste("~ . + arm *", by)), binomial, d)
  keep(paste0("interaction_", by), Anova(wider))
  within <- summary(pairs(emmeans(wider, "arm", by = by), reverse = TRUE))
  data.frame(term = paste(by, within[[by]]), within[c("estimate", "SE")])
}))
answers$`adjusted/subgroups` <- wald("subgroups", found$term, found$estimate, found$SE)

alive <- subset(d, left != 3, c(all.vars(readmission), "score_0", "score_1", "fev1_0"))
models <- lapply(complete(mice(alive, 20, printFlag = FALSE), "all"), function(set) glm(readmission, binomial, set))
logistic("imputed", models[[1]])
found <- summary(pool(models))
wald("imputed_odds_ratios", found$term, found$estimate, found$std.error, exp)
found <- sapply(models, log_ratio)
found <- pool.scalar(found[1, ], found[2, ])
answers$`imputed/effects` <- wald("imputed", "risk ratio", found$qbar, sqrt(found$t), exp)

visits <- reshape(d[c("patient", "arm", "score_0", "score_1", "score_3", "score_6")],
  direction = "long", varying = 4:6, v.names = "score", timevar = "month", times = c(1, 3, 6)
)
visits <- na.omit(transform(visits, month = factor(month), patient = factor(patient)))
model <- mmrm(score ~ arm * month + score_0 + us(month | patient), visits)
coefficients("symptoms_coefficients", model)
residual_plots("symptoms", visits$score, residuals(model))
grid <- emmeans(model, ~ arm | month)
means("symptoms_means", grid)
draw("trajectory", emmip(grid, arm ~ month, CIs = TRUE))
draw("courses", ggplot(visits, aes(month, score, group = patient)) + geom_line(alpha = 0.2) + facet_wrap(~arm))
found <- summary(pairs(grid, reverse = TRUE))
answers$`symptoms/contrasts_within` <- wald("symptoms", found$month, found$estimate, found$SE)

model <- coxph(Surv(days, status == 1) ~ arm + admitted_before + strata(site), d)
answers$`exacerbation/coefficients` <- log(coefficients("hazard_ratios", model, exp))
keep("log_rank", survdiff(Surv(days, status == 1) ~ arm + strata(site), d)$pvalue)
check <- cox.zph(model)
keep("proportionality", check$table)
draw("proportionality", ggplot(data.frame(time = check$time, y = check$y[, 1]), aes(time, y)) +
  geom_point() + geom_smooth(method = "loess", formula = y ~ x))
curves <- survfit(Surv(days, factor(status)) ~ arm, d)
keep("incidence", summary(curves, c(180, 365))$pstate)
steps <- with(curves, data.frame(time, risk = pstate[, 2], arm = rep(names(strata), strata)))
draw("incidence", ggplot(steps, aes(time, risk, colour = arm)) + geom_step())

model <- lm(fev1_3 ~ arm + ns(fev1_0, 3), d[!is.na(d$fev1_3 + d$fev1_0), ])
keep("lung_anova", Anova(model))
coefficients("lung_coefficients", model)
residual_plots("lung", model$model[[1]], residuals(model))
means("lung_means", grid <- emmeans(model, "arm"))
draw("spline", emmip(model, arm ~ fev1_0, at = list(fev1_0 = 25:85), CIs = TRUE))
found <- keep("margin", test(pairs(grid, reverse = TRUE), delta = 3, side = "noninferiority"))
answers$`lung_function/contrasts` <- wald("lung_function", "difference", found$estimate, found$SE)

saved <- parallel::mclapply(names(figures), mc.cores = as.integer(arguments[2]), function(name) {
  for (format in c("svg", "png")) {
    device <- getExportedValue("grDevices", format)
    ggsave(sprintf("peer/%s.%s", name, format), figures[[name]], device, width = 6.7, height = 3.6, dpi = 300)
  }
  TRUE
})
stopifnot(sapply(saved, isTRUE))
for (name in names(tables)) write.csv(tables[[name]], sprintf("peer/%s.csv", name))
word <- read_docx()
for (name in c("flow", "baseline", "primary", "adjusted", "imputed", "symptoms", "hazard_ratios", "lung_function", "secondary")) {
  word <- body_add_par(word, name, "heading 1")
  if (name %in% names(tables)) word <- body_add_flextable(word, colformat_double(flextable(tables[[name]]), digits = 2))
  if (name %in% names(figures)) word <- body_add_img(word, sprintf("peer/%s.png", name), width = 6.7, height = 3.6)
}
print(word, "peer/report.docx")
cat(jsonlite::toJSON(lapply(answers, unname), digits = NA), "\n")

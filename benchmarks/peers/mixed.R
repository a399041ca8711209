# One mixed model, from a table in memory. Arguments: the peer, the CSV file and the formula.
arguments <- commandArgs(TRUE)
peer <- arguments[1]
suppressMessages({library(peer, character.only = TRUE); library(emmeans)})
table <- read.csv(arguments[2], stringsAsFactors = TRUE)
model <- as.formula(arguments[3])

fits <- list(
  lmerTest = function() {
    fit <- lmer(model, table)
    anova(fit)
    as.data.frame(coef(summary(fit))[, 1:3])
  },
  mmrm = function() {
    found <- summary(contrast(emmeans(mmrm(model, table), ~ arm | visit), "revpairwise"))
    data.frame(found$estimate, found$SE, found$df)
  },
  rstanarm = function() {
    fit <- if (all(table$y %in% 0:1)) {
      stan_glmer(model, table, binomial, refresh = 0, seed = 1)
    } else {
      stan_lmer(model, table, refresh = 0, seed = 1)
    }
    draws <- as.array(fit, regex_pars = c(names(fixef(fit))[-1], "^sigma", "^Sigma"))
    draws <- draws[, , !startsWith(dimnames(draws)[[3]], "b[")]
    data.frame(fixef(fit), se(fit)[names(fixef(fit))], min(apply(draws, 3, posterior::ess_bulk)))
  }
)
times <- numeric(if (peer == "rstanarm") 1 else 3)
for (at in seq_along(times)) times[at] <- sum(system.time(found <- fits[[peer]]())[1:2])
result <- list(seconds = median(times), numbers = unname(as.matrix(found)))
cat(jsonlite::toJSON(result, digits = NA, auto_unbox = TRUE), "\n")

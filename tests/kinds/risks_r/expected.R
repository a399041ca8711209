# Rscript expected.R > expected.csv. Events and sizes of the reference, then of the other group.
tables <- list(c(52, 307, 27, 295), c(0, 20, 5, 20), c(6, 20, 0, 25), c(9, 10, 12, 12), c(3, 400, 11, 380))
rows <- lapply(tables, function(t) {
  cells <- matrix(c(t[2] - t[1], t[4] - t[3], t[1], t[3]), 2)
  exact <- fisher.test(cells)
  wilson <- suppressWarnings(prop.test(t[3], t[4], correct = FALSE))$conf.int
  data.frame(
    a = t[1], n = t[2], b = t[3], m = t[4], lower = wilson[1], upper = wilson[2],
    chi_square = suppressWarnings(chisq.test(cells, correct = FALSE))$p.value, fisher = exact$p.value,
    odds_ratio = unname(exact$estimate), odds_lower = exact$conf.int[1], odds_upper = exact$conf.int[2],
    below_3 = fisher.test(cells, or = 3, alternative = "less")$p.value,
    mcnemar = binom.test(t[3], t[1] + t[3])$p.value,
    discordant_lower = binom.test(t[3], t[1] + t[3])$conf.int[1]
  )
})
write.csv(do.call(rbind, rows), stdout(), row.names = FALSE)

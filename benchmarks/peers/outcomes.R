# A loop of t.test over every marker, with its table and one volcano plot.
library(ggplot2)
folder <- commandArgs(trailingOnly = TRUE)[1]
table <- read.csv(file.path(folder, "data/raw/table.csv"))
markers <- setdiff(names(table), "arm")
rows <- lapply(markers, function(marker) {
  test <- t.test(table[[marker]][table$arm == "treated"], table[[marker]][table$arm == "control"])
  c(estimate = -diff(unname(test$estimate)), lower = test$conf.int[1], upper = test$conf.int[2], p = test$p.value)
})
found <- data.frame(markers, do.call(rbind, rows))
found$p_adjusted <- p.adjust(found$p, "fdr")
write.csv(found, file.path(folder, "r.csv"))
plot <- ggplot(found, aes(estimate, -log10(p), colour = p_adjusted < 0.05)) + geom_point()
ggsave(file.path(folder, "r.png"), plot, width = 170, height = 100, units = "mm", dpi = 300)
cat(jsonlite::toJSON(list(answer = found$p_adjusted), digits = NA), "\n")

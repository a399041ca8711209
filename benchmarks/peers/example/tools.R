# Sampling, resampling and output. Compilation, chains and resamples use every core.
suppressMessages({
  library(boot)
  library(car)
  library(emmeans)
  library(ggplot2)
  library(mclust)
  library(parallel)
  library(posterior)
  library(rjags)
})
options(mc.cores = cores, boot.parallel = "multicore", boot.ncpus = cores)
theme_set(theme_classic(9))
dir.create("peer")

page <- character()
elapsed <- function(work) system.time(work, gcFirst = FALSE)[["elapsed"]]

compile <- function(models) {
  file.copy(file.path(here, paste0(models, ".stan")), "peer")
  compiler <- basename(Sys.glob(file.path(Sys.getenv("CONDA_PREFIX"), "bin/*-conda-*-c++")))
  flags <- c("-C", Sys.getenv("CMDSTAN"), "-j", cores, paste0("CXX=", compiler))
  stopifnot(system2("make", c(flags, file.path(getwd(), "peer", models)), stdout = FALSE) == 0)
}

diagnosed <- function(chains) {
  draws <- as_draws_df(as_draws_list(lapply(chains, as.data.frame)))
  tabulate_as("posterior", summarise_draws(draws))
  as.data.frame(draws)
}

stan <- function(model, data, draws = 3000) {
  jsonlite::write_json(data, "peer/data.json", auto_unbox = TRUE, digits = NA)
  outputs <- mclapply(1:4, function(chain) {
    output <- sprintf("peer/chain%d.csv", chain)
    flags <- sprintf("sample num_samples=%d id=%d data file=peer/data.json", draws, chain)
    system2(file.path("peer", model), c(flags, paste0("output file=", output)), FALSE, FALSE)
    output
  })
  chains <- lapply(outputs, function(output) read.csv(output, comment.char = "#")[-(1:7)])
  diagnosed(chains)
}

tabulate_as <- function(name, table) {
  table <- as.data.frame(table)
  write.csv(table, sprintf("peer/%03d_%s.csv", length(page), name))
  page <<- c(page, knitr::kable(head(table, 40), "html", digits = 3, caption = name))
}

figures <- list()
draw <- function(name, plot) {
  stem <- sprintf("peer/%03d_%s", length(page), name)
  figures[[stem]] <<- plot + labs(title = name)
  page <<- c(page, sprintf('<img src="%s.svg">', basename(stem)))
}

write_report <- function() {
  saved <- mclapply(names(figures), function(stem) {
    for (format in c("svg", "png")) {
      device <- getExportedValue("grDevices", format)
      ggsave(paste0(stem, ".", format), figures[[stem]], device, width = 6.7, height = 3.6, dpi = 300)
    }
    TRUE
  })
  stopifnot(sapply(saved, isTRUE))
  writeLines(page, "peer/report.html")
}

forest <- function(name, term, estimate, lower, upper, method = "") {
  table <- data.frame(term, estimate, lower, upper, method)
  tabulate_as(name, table)
  draw(name, ggplot(table, aes(estimate, term, xmin = lower, xmax = upper, colour = method)) +
    geom_pointrange(position = position_dodge(0.5)))
}

traces <- function(draws) {
  shown <- draws[draws$.iteration <= 500, ]
  terms <- head(grep("^[.]", names(draws), invert = TRUE, value = TRUE), 4)
  long <- data.frame(stack(shown[terms]), step = shown$.iteration, chain = factor(shown$.chain))
  draw("traces", ggplot(long, aes(step, values, colour = chain)) +
    geom_line(linewidth = 0.2) +
    facet_wrap(~ind, scales = "free_y"))
}

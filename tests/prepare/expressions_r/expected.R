# Writes table.csv, which is simulated, and expected.tsv: `Rscript expected.R [N [ROWS [SEED]]]`.
# Each line holds a random expression and R's value of it in every row.
given <- c(as.integer(commandArgs(TRUE)), NA, NA, NA)
given <- ifelse(is.na(given[1:3]), c(200, 24, 1), given[1:3])
set.seed(given[3])
n <- given[2]
gappy <- function(x) replace(x, runif(n) < 0.2, NA)
d <- data.frame(
  x = gappy(round(rnorm(n, 1, 3), 2)), y = gappy(sample(-2:4, n, TRUE) + 0), z.1 = gappy(round(rexp(n), 3)),
  g = gappy(rep(c("a", "b", "c d"), length.out = n)), h = gappy(rep(c("b", "a"), length.out = n)),
  start = gappy(as.Date("2023-12-01") + sample(120, n, TRUE)),
  end = gappy(as.Date("2024-02-01") + sample(120, n, TRUE))
)
write.csv(d, "table.csv", row.names = FALSE)
days <- function(from, to) as.numeric(to - from)
cut <- function(x, a, b) as.character(base::cut(x, c(-Inf, a, b, Inf), c(
  paste0("<", a), paste0(a, " to <", b), paste0(b, "+")), right = FALSE, include.lowest = TRUE))

one <- function(...) sample(c(...), 1)
fill <- function(form, depth) {
  while (grepl("[#@$]", form)) {
    at <- regexpr("[#@$]", form)
    make <- switch(regmatches(form, at), "#" = number, "@" = condition, "$" = text)
    regmatches(form, at) <- make(depth - 1)
  }
  form
}
number <- function(depth) {
  if (depth <= 0) return(one("x", "y", "z.1", "x", "y", "2", "0.5", "0", "days(start, end)"))
  fill(one(
    "# + #", "# - #", "# * #", "# / #", "(# - #)", "-#", "(#)^2", "-y^2", "2^-y", "z.1^y", "y %% 3",
    "(y %/% 2)", "abs(#)", "sqrt(#)", "log(#)", "log10(#)", "exp(y)", "round(#)", "round(#, 1)",
    "round(x, 1)", "round(z.1, 2)", "floor(#)", "ceiling(#)", "pmin(#, #)", "pmax(#, #, 1)",
    "pmax(x, y, na.rm = TRUE)", "ifelse(@, #, #)", "ifelse(@, #, NA)", "(@) + (@)", "x"
  ), depth)
}
condition <- function(depth) {
  if (depth <= 0) return(one("x > 1", "y == 2", "g == 'a'", "g != h", "is.na(g)", "end > start"))
  fill(one(
    "x + # < #", "# <= y", "# >= x", "y == #", "y != #", "@ & @", "@ | @", "!@", "(@ | @)", "!(@ & @)",
    "is.na(x + #)", "g %in% c('a', 'c d')", "!g %in% c('b', NA)", "y %in% c(-1, 2:3)",
    "start + 30 < end", "end >= '2024-03-15'", "ifelse(@, @, FALSE)", "(@) == TRUE", "@ & NA"
  ), depth)
}
text <- function(depth) {
  if (depth <= 0) return(one("g", "h", "'other'"))
  fill(one("ifelse(@, $, $)", "ifelse(@, NA, $)", "cut(y + #, 0, 2.5)"), depth)
}
lines <- character()
while (length(lines) < given[1]) {
  expression <- sample(c(number, number, condition, condition, text), 1)[[1]](one(1, 2, 3))
  value <- suppressWarnings(eval(str2lang(expression), d))
  if (length(value) < n) next
  shown <- if (is.logical(value)) c("no", "yes")[value + 1] else if (is.numeric(value)) sprintf("%.15g", value) else value
  lines <- union(lines, paste(c(expression, shown), collapse = "\t"))
}
writeLines(lines, "expected.tsv")

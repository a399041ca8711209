# The example study. Usage: study.R STUDY CORES RESAMPLES, the last being for stability.
arguments <- commandArgs(TRUE)
here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
setwd(arguments[1])
cores <- as.integer(arguments[2])
for (file in c("../reference_limits.R", "tools.R", "analyses.R")) source(file.path(here, file))

read <- function(name) {
  read.csv(sprintf("data/raw/%s.csv", name), stringsAsFactors = TRUE, na.strings = c("", "NA"))
}
trial <- read("trial")
penguins <- read("penguins")
weighed <- subset(penguins, !is.na(body_mass_g))
small <- droplevels(subset(weighed, species != "Gentoo"))
titanic <- transform(read("titanic"), Pclass = factor(Pclass), survival = factor(Survived))
quarters <- function(x) cut(x, quantile(x, na.rm = TRUE), include.lowest = TRUE)
features <- transform(titanic, Age = quarters(Age), Fare = quarters(Fare))
ferritin <- read("ferritin")

compiling <- elapsed(compile(c("groups", "regression")))
answers <- list(
  pr_change = two_groups(trial$PRdelta, relevel(trial$Medicine, "s"), c("flat", "weak"), c(-2, Inf)),
  penguin_mass = two_groups(log(small$body_mass_g), small$species, "weak", log(1.1) * c(-1, 1)),
  exam_scores = linear_model(Score ~ Grade * Gender, read("exams"), c("Grade", "Gender")),
  penguin_model = linear_model(
    body_mass_g ~ species * sex + flipper_length_mm, penguins, c("species", "sex"), "flipper_length_mm"
  ),
  passengers = describe(titanic[c("Sex", "Age", "Pclass", "Fare", "Embarked")], titanic$survival),
  survival_screen = independence(
    features[c("Sex", "Pclass", "Fare", "SibSp", "Embarked", "Parch", "Age")], titanic$survival
  ),
  port_adjusted = independence(titanic["Embarked"], titanic$survival, titanic$Sex:titanic$Pclass),
  survival_odds = logistic_model(Survived ~ Age + Sex * Pclass, titanic, Pclass ~ Age | Sex),
  testosterone_predictors = stability(
    testosterone ~ SHBG + albumin + age + smoking + alcohol + FSH + LH,
    read("hormones"), as.integer(arguments[3])
  ),
  ferritin_limits = reference_interval(ferritin$ferritin, ferritin$sex),
  mass_variability = bootstrap_cv(subset(weighed, species == "Gentoo")$body_mass_g),
  metabolisers = mixture(read("enzyme")$activity)
)
drawing <- elapsed(write_report())
found <- list(answers = answers, drawing = drawing, compiling = compiling)
cat(jsonlite::toJSON(found, auto_unbox = TRUE, digits = NA), "\n")

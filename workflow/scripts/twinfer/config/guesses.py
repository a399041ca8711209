"""What users guess that a kind or a setting is called, and what to tell them."""

import re
from collections.abc import Collection

from twinfer.errors import suggestion
from twinfer.names import fold

# A guess, without separators or a final "test"; the kind that does it; and how.
_KINDS = [
    ("pairedt?|signedrank|wilcoxonsignedrank", "two_groups", "with `pair_by`"),
    (
        "(unpaired|twosample|independent(samples)?)?t|students?t?|welch(st?|t)?|"
        "mannwhitneyu?|u|wilcox(on)?(ranksum)?|ranksum|permutation|compar(e|ison)",
        "two_groups",
        "which gives the t, Mann–Whitney and permutation tests",
    ),
    ("mcnemars?", "two_groups", "with `pair_by` and an outcome of two levels"),
    (
        "risk(ratio|difference)|relativerisk|nnt|(two)?proportions?|prop",
        "two_groups",
        "with an outcome of two levels",
    ),
    ("consort|strobe|flow(chart|diagram)|attrition", "flow", ""),
    ("noninferiority|equivalence|tost", "two_groups", "with `margin` or `equivalence`"),
    (
        "rmanova|repeated(measures?)?(anova)?|(linear)?mixed(effects?)?(model)?|lme[r4]?|lmm|"
        "multilevel",
        "linear_model",
        "with a random term, as in `y ~ arm * visit + (1 | id)`",
    ),
    ("mmrm", "linear_model", "with `repeated: {visit: COLUMN, subject: COLUMN}`"),
    ("glmer|glmm", "logistic_model", "or `count_model`, with `+ (1 | id)` in the formula"),
    ("gee", "logistic_model", "or any other model, with `cluster`"),
    (
        "((one|two|three)way|factorial)?an(c)?ova|aov|lm|ols|tukey(hsd)?|posthoc|"
        "(multiple|simple)?(linear)?regression|linear",
        "linear_model",
        "with a formula such as `y ~ group + age`",
    ),
    (
        "chi(2|sq(uared?)?)|χ2|fishers?(exact)?|crosstabs?|contingency(table)?|cmh|"
        "(cochran)?mantelha?enszel",
        "independence",
        "which gives the chi-square, Fisher and Mantel–Haenszel tests",
    ),
    ("logit|(binary)?logistic(regression)?|binomial|oddsratios?|glm", "logistic_model", ""),
    (
        "poisson(regression|model)?|neg(ative)?bin(omial)?|counts?|rates?",
        "count_model",
        "with `family: poisson` or `negative_binomial`",
    ),
    ("kruskal(wallis)?|dunn|welchs?anova", "linear_model", "with one factor, as in `y ~ group`"),
    ("dunnetts?", "linear_model", "with `contrasts: control`"),
    ("ordinal(logistic)?(regression)?|proportionalodds|polr|clm", "ordinal_model", ""),
    (
        "surv(fit|diff|ivalanalysis|ivalmodel)?|cox(ph|regression|model)?|kaplanmeier|km|logrank|"
        "timetoevent|hazardratios?|rmst|competingrisks?|cumulativeincidence|cuminc",
        "survival",
        "with a formula such as `Surv(time, status) ~ arm`",
    ),
    ("summary|descriptives?|table(1|one)|baseline|frequencies", "describe", ""),
    ("cor(r|relation)?|pearson", "bootstrap", "with `statistic: correlation` and `second`"),
    ("normalrange|reference(range|limits?)", "reference_interval", ""),
    ("stepwise|(variable|model)selection", "stability", ""),
    ("roc(curve|analysis)?|auc|sensitivity|specificity|diagnostic", "diagnostic_accuracy", ""),
    ("blandaltman|passingbablok|deming|agreement|(cohens?)?kappa|ep0?9", "method_comparison", ""),
    ("[eil][cd]50|4pl|hill|drc", "dose_response", ""),
    ("imprecision|repeatability|variancecomponents|cv|ep(0?5|15)", "precision", ""),
    ("gmm|mclust|gaussianmixture", "mixture", ""),
]
# A guess at something that no kind does, and what comes nearest.
_LACKING = {
    "friedman": "Friedman's test. `linear_model` compares means within subjects.",
    "spearman|kendall": "rank correlations. `bootstrap` gives Pearson's.",
}

# A guess, and the settings that it may mean, of which the first that exists is offered.
_KEYS = {
    "paired|pairs?|matched|pairing": ("pair_by", "formula"),
    "imputations?|mice?|mi|multipleimputation|missing(values|data)?|naaction": (
        "impute",
        "missing",
    ),
    "cluster(s|ed|ing)?(by)?|gee|sandwich": ("cluster",),
    "mmrm|visits?|repeatedmeasures?|within": ("repeated",),
    "random(effects?)?": ("formula",),
    "id|subject|patient": ("pair_by", "cluster", "id"),
    "covariates?|adjust(ed|ment)?(for|by)?|confounders?|controls?": ("adjust_for", "formula"),
    "predictors?|x|independent|factors?|terms|model": ("formula", "features", "group"),
    "y|response|dependent|dv|target|endpoint|outcome|values?|measure": ("outcome", "formula"),
    "(group|split)?by|groups?|grouping|arm|treatment": ("group", "partition_by", "formula"),
    "variables?|vars?|columns?|cols": ("columns", "features", "outcome", "formula"),
    "filter|subset|include|exclude|select|rows": ("where",),
    "dataset|table": ("data", "sheet"),
    "file(name)?|csv|source": ("path", "data"),
    "type|test|method|analysis": ("kind",),
    "alpha|ci|conf(level)?|level": ("confidence",),
    "ref(erence)?|baseline|order|labels|codes|categories": ("levels",),
    "log|transform": ("scale", "formula"),
    "endpoints|markers|analytes|responses": ("outcomes",),
    "p?adjust(ment)?method|padj(ust)?|correction|fdr|holm|bonferroni": ("multiplicity",),
    "posthoc|tukey|dunnetts?|comparisons?": ("contrasts",),
    "subgroup(by|analysis)?|interactions?|effectmodifiers?": ("subgroups",),
    "noninferiority(margin)?|delta": ("margin",),
    "times|timepoints?|landmarks?": ("at",),
    "tau|rmst": ("horizon",),
    "cens(or|oring)?|competing": ("censored",),
    "offset|persontime": ("exposure",),
    "weights?|freq(uency)?": ("count",),
    "na(values|strings)?": ("missing",),
    "sep|delim(iter)?": ("separator",),
    "n?boots?(traps?)?|iterations|replicates": ("resamples",),
}
_HOW = {
    "pair_by": "Name the column that a pair's two rows share, as in `pair_by: patient`.",
    "formula": "Columns and transforms go in `formula`, as in `log(y) ~ group + age + (1 | id)`.",
    "confidence": "Give the level of the intervals, as in `confidence: 0.95`.",
    "levels": "List the `levels` with the reference first, as in `levels: [placebo, active]`.",
}
# For a block that has none of the settings meant.
_ELSEWHERE = {
    "adjust_for": "This kind takes no covariates. Use a model, such as `linear_model`.",
    "pair_by": "The dataset's `id` names subjects, and `two_groups` has `pair_by`.",
    "levels": "The reference is the first of a column's `levels`, under the dataset's `columns`.",
    "count": "The dataset's `count` takes frequencies. There are no sampling weights.",
}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", fold(name))


def kind_advice(guess: str, kinds: Collection[str]) -> str:
    bare = re.sub("tests?$", "", _bare(guess))
    for pattern, kind, how in _KINDS:
        if re.fullmatch(pattern, bare):
            return f"Use `kind: {kind}`{', ' * bool(how)}{how}."
    for pattern, nearest in _LACKING.items():
        if re.fullmatch(pattern, bare):
            return f"twinfer has none for {nearest}"
    return suggestion(guess, kinds)


def key_advice(guess: str, keys: Collection[str]) -> str:
    meant = next((to for pattern, to in _KEYS.items() if re.fullmatch(pattern, _bare(guess))), ())
    if found := next((key for key in meant if key in keys), None):
        return _HOW.get(found, f'Did you mean "{found}"?')
    if meant and meant[0] in _ELSEWHERE and "kind" in keys:
        return _ELSEWHERE[meant[0]]
    return suggestion(guess, keys)

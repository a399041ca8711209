"""Rows of means, totals and p-values among simulated observations."""

import numpy as np
import pytest

from twinfer.errors import UserError
from twinfer.tables.table import Doubt

STATISTICS = {
    "Mittel": np.mean,
    "Streuung": lambda x: x.std(ddof=1),
    "Fehler": lambda x: x.std(ddof=1) / len(x) ** 0.5,
    "Anzahl": len,
    "Mitte": np.median,
    "Alle": np.sum,
}


def sheet(names, *, groups=1, label="left", digits=2, gap=False, seed=1):
    """The text, and the lines that are summaries."""
    random = np.random.default_rng(seed)
    rows, lines = ["group,mouse,x,y,note"], []
    for group in "ABCD"[:groups]:
        cells = random.lognormal(4, 0.2, (6, 2)).round(1)
        rows += [f"{group},{group}{at},{x},{y}," for at, (x, y) in enumerate(cells)] + [""] * gap
        for name in names:
            x, y = (round(STATISTICS[name](each), digits) for each in cells.T)
            rows.append(f"{group},{name * (label == 'left')},{x},{y},{name * (label == 'right')}")
            lines.append(len(rows))
    return "\n".join(rows) + "\n", lines


def skipped(read, text, **settings):
    with pytest.raises(Doubt) as error:
        read(text, **settings)
    assert f"`skip: {sorted([*settings.get('skip', []), *error.value.guess])}`" in str(error.value)
    return error.value.guess


@pytest.mark.parametrize(
    "names", [["Mittel"], ["Alle"], ["Anzahl", "Mittel", "Fehler"], ["Mitte", "Streuung"]]
)
@pytest.mark.parametrize("label", ["left", "right", "none"])
@pytest.mark.parametrize(("groups", "digits", "gap"), [(1, 1, False), (2, 12, True), (4, 1, False)])
def test_all_summary_rows_are_named_at_once(read, names, label, groups, digits, gap):
    text, lines = sheet(names, groups=groups, label=label, digits=digits, gap=gap)
    assert skipped(read, text) == lines
    assert len(read(text, skip=lines).source.lines) == 6 * groups
    assert len(read(text, keep=lines).source.lines) == 6 * groups + len(lines)


def test_plain_observations_raise_no_question(read):
    for seed in range(40):
        text, _ = sheet([], groups=1 + seed % 4, gap=seed % 3 == 0, seed=seed)
        assert len(read(text).source.lines) == 6 * (1 + seed % 4)


def test_value_midway_between_two_others_is_no_mean(read):
    assert len(read("age,site\n30,a\n70,b\n,b\n50,\n").source.lines) == 4


def test_spread_is_found_after_its_mean_is_skipped(read):
    text, (mean, spread) = sheet(["Mittel", "Streuung"], label="right")
    assert skipped(read, text, skip=[mean]) == [spread]


MICE = "a,b\n24.1,28.0\n24.6,27.8\n23.4,30.0\n22.2,29.7\n23.1,29.2\n"


@pytest.mark.parametrize(
    ("foot", "lines"),
    [
        ("23.48,28.94\n0.93,0.99\n", [7, 8]),
        ("23.45,28.97\n0.91,1.01\n", [7, 8]),  # calculated before the cells were rounded
        (",0.0003\n", [7]),
        ("25.0,31.1\n\n23.175,28.3\n24.475,29.925\n", [9, 10]),  # quartiles
        ("\n23.465,28.926\n", [8]),  # geometric means
        ("\nПроба,31\n", [8]),
        ("Total,150\n", [7]),
    ],
)
def test_foot_of_bare_columns(read, foot, lines):
    assert skipped(read, MICE + foot) == lines


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("name,y\nAnn,3.2\nBo,5.1\nCy,4.4\nDi,6.3\nEd,2.9\nMoyenne,4.4\nÉcart-type,1.4\n", [7, 8]),
        ("id,a,b\n1,.41,.28\n2,.46,.27\n3,.34,.3\n4,.22,.29\np-verdi,,0.21\n", [6]),
        ("id,a,b\nA,.41,.28\nB,.46,.27\nC,.34,.3\nD,.22,.29\n\nMann-Whitney,,0.21\n", [7]),
    ],
)
def test_labels_decide_where_the_numbers_say_little(read, text, lines):
    assert skipped(read, text) == lines


def test_means_of_each_group_under_a_long_table(read):
    rows = "".join(f"{'ab'[at % 2]},{y}\n" for at, y in enumerate([4.1, 9.2, 5.3, 8.8, 4.4, 7.9]))
    assert skipped(read, f"g,y\n{rows}snitt a,4.6\nsnitt b,8.63\n") == [8, 9]


def test_summary_beside_data_is_never_skipped_with_it(read):
    with pytest.raises(UserError, match=r'line 7, column "a".*beside data') as error:
        read(MICE + "23.48,28.4\n0.925743,30.6\n,27.1\n,29.9\n")
    assert not isinstance(error.value, Doubt)


def test_no_observation_is_skipped_with_a_p_value(read):
    rng = np.random.default_rng(0)
    for _ in range(60):
        rows = "".join(f"{a},{b}\n" for a, b in rng.normal(8, 1.3, (7, 2)).round().astype(int))
        assert skipped(read, f"a,b\n{rows},{rng.integers(4, 11)}\n,0.0695\n") == [10]


def test_p_value_under_the_shorter_column(read):
    with pytest.raises(UserError, match=r'line 7, column "a".*beside data'):
        read(MICE + "0.02,28.4\n,30.6\n")


@pytest.mark.parametrize(
    "text",
    [
        "mouse,a,b\nM1,7.8,6.3\nM2,7.5,8.1\nM3,6.2,8.9\nM4,7.1,7.8\nM5,0.12,8.7\nM6,,8.4\n",
        "a,b\n52,69\n38,47\n59,45\n,45\n0.084,48\n",
    ],
)
def test_p_value_beside_labels_or_after_a_gap(read, text):
    with pytest.raises(UserError, match=r'line 6, column "a".*beside data'):
        read(text)


def test_lone_median(read):
    assert skipped(
        read, "a,b\n39.5,60.6\n55.7,53.7\n49.2,58.3\n41.6,50.9\n65.5,48.4\n49.2,53.7"
    ) == [7]


@pytest.mark.parametrize("doses", ["0,12.5,50", "0,0,10", "100,10,1"])
def test_doses_under_the_headings(read, doses):
    rows = "23.4,25.1,30.2\n21.9,27.3,28.8\n24.6,24.2,33.5\n22.1,26.7,31.4\n"
    assert skipped(read, f"Vehicle,Low,High\n{doses}\n{rows}") == [2]


@pytest.mark.parametrize(
    ("head", "lines"),
    [("23.48,28.94\n", [2]), ("23.48,28.94\n0.93,0.99\n", [2, 3]), ("117.4,144.7\n", [2])],
)
def test_summaries_above_the_data(read, head, lines):
    assert skipped(read, MICE.replace("b\n", f"b\n{head}")) == lines


@pytest.mark.parametrize("name", ["Average", "Total"])
def test_first_level_may_have_a_summary_s_name(read, name):
    rest = "Good,31.2\nPoor,12.9\nBest,44.1\nWorst,8.5\n"
    assert len(read(f"rating,y\n{name},17.3\n{rest}").source.lines) == 5
    assert skipped(read, f"rating,y\n{name},{24.2 if name == 'Average' else 96.7}\n{rest}") == [2]


def test_total_under_many_rows(read):
    cells = np.random.default_rng(1).integers(1, 90, 20_000)
    assert skipped(read, "y\n" + "".join(f"{y}\n" for y in [*cells, cells.sum()])) == [20_002]
    assert skipped(read, "y\n" + "".join(f"{y}\n" for y in [cells.sum(), *cells])) == [2]

import json
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from twinfer import compute, kinds
from twinfer.commands.init import init
from twinfer.config.study import load_study
from twinfer.draft import create_study
from twinfer.draft.declarations import from_codebook
from twinfer.draft.suggestions import SUGGESTIONS
from twinfer.errors import UserError
from twinfer.prepare.steps import prepared_table
from twinfer.tables.select import analysis_data


def checked(folder, uncomment=False):
    """The study, once each of its analyses has passed its checks against the data."""
    path = folder / "config/config.yaml"
    if uncomment:
        setting = r"(?m)^(  )# (\w+:$|  \w+: )|^(      )# (.*: \{)|^(    )# (sheet: )"
        text = re.sub(setting, lambda m: "".join(filter(None, m.groups())), path.read_text("utf-8"))
        path.write_text(text, "utf-8")
    study = load_study(path)
    tables = {name: prepared_table(folder, study.datasets, name) for name in study.datasets}
    for settings in study.analyses.values():
        compute.check(analysis_data(tables[settings.data], settings), settings)
    return study


@pytest.fixture
def drafted(tmp_path):
    """The study drafted for a table, with every analysis on offer switched on."""

    def drafted(columns):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
        create_study(tmp_path / "study", tmp_path / "t.csv")
        return checked(tmp_path / "study", uncomment=True)

    return drafted


def noise(size, seed, mean=50):
    return np.random.default_rng(seed).normal(mean, 5, size).round(2)


def offers(study):
    return {each.kind for each in study.analyses.values()} - {"describe"}


def test_example_is_marked_as_simulated(tmp_path):
    init(tmp_path, None)
    assert "simulated" in checked(tmp_path).settings.title
    study = checked(tmp_path, uncomment=True)
    assert study.analyses["regression"].formula.endswith("1=active)` + sbp_baseline")
    first_line = (tmp_path / "config/config.yaml").read_text("utf-8").splitlines()[0]
    assert json.loads((tmp_path / "config" / first_line.split("=")[1]).read_text("utf-8"))


def test_awkward_names_survive_the_draft(tmp_path):
    random = np.random.default_rng(1)
    names = ["no", "a: b #c", "<b>", "=1+1", "*x, [y]", "身長 (cm)", 'it\'s "x"', "a/b ~ `c`", "01"]
    frame = pd.DataFrame(random.normal(size=(40, len(names))), columns=names)
    frame["{arm}"] = ["null", "- x: 'y'\nz"] * 20
    frame.insert(0, "id", range(40))
    frame.to_csv(table := tmp_path / "my: data #1.csv", index=False)
    create_study(folder := tmp_path / "new study", table)
    assert checked(folder).analyses["summary"].columns == names
    assert offers(checked(folder, uncomment=True))


def test_codes_are_declared_and_problem_columns_explained(tmp_path):
    rows = "".join(f"0{n % 3 + 7},{n % 2},{n or '<1'},{n * n}\n" for n in range(12))
    (table := tmp_path / "lab.csv").write_text("site,dead,crp,y\n" + rows)
    create_study(tmp_path, table)
    study = checked(tmp_path)
    assert {name: own.type for name, own in study.datasets["lab"].columns.items()} == {
        "site": "factor",
        "dead": "factor",
    }
    assert study.analyses["summary"].columns == ["site", "dead", "y"]
    assert '"<1"' in (tmp_path / "config/config.yaml").read_text("utf-8")


def test_rows_of_units_and_totals_are_skipped_aloud(tmp_path, capsys):
    (table := tmp_path / "lab.csv").write_text(
        "g,y,z\n-,[mg],10^9/L\na,1,9\nb,2,8\na,4,6\nTotal,7,23\n"
    )
    init(tmp_path / "study", table)
    assert re.search(r"(?s)line 2 .*line 6 .*skip: \[2, 6\]", capsys.readouterr().out)
    dataset = checked(tmp_path / "study").datasets["lab"]
    assert dataset.skip == [2, 6]
    assert {name: own.unit for name, own in dataset.columns.items()} == {"y": "mg", "z": "× 10^9/L"}


def test_a_first_row_of_other_text_is_not_taken_for_units(tmp_path):
    (table := tmp_path / "lab.csv").write_text("crp,alt\nND,ND\n1,9\n2,8\n4,6\n")
    with pytest.raises(UserError, match=r"keep: \[2\]"):
        create_study(tmp_path / "study", table)
    assert not load_study(tmp_path / "study/config/config.yaml").datasets["lab"].skip


def test_the_user_chooses_among_sheets(tmp_path):
    with pd.ExcelWriter(table := tmp_path / "lab.xlsx") as book:
        for name in ("May", "June"):
            pd.DataFrame({"y": [1.5, 2, 4]}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(UserError, match="several sheets"):
        create_study(tmp_path / "study", table)
    assert checked(tmp_path / "study", uncomment=True).datasets["lab"].sheet == "May"


def test_a_labelled_file_keeps_its_labels_and_only_units_become_units(tmp_path):
    labels = {
        "k": "Karnofsky score (physician)",
        "t": "Survival time (days)",
        "a": "Age in years",
        "b": "BMI (kg/m2)",
        "q": "Pain (0-10)",
    }
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 5)), columns=[*labels])
    pyreadstat.write_sav(frame, table := tmp_path / "lab.sav", column_labels=labels)
    create_study(tmp_path / "study", table)
    columns = checked(tmp_path / "study").datasets["lab"].columns
    assert {name: (own.label, own.unit) for name, own in columns.items()} == {
        "t": ("Survival time", "days"),
        "a": ("age", "years"),
        "b": ("BMI", "kg/m²"),
        "q": ("pain (0-10)", None),
    }


def test_a_trial_is_drafted_with_placebo_as_reference_and_death_as_event(tmp_path):
    random = np.random.default_rng(1)
    columns = {
        "seen": pd.date_range("2020-01-01", periods=60),
        "status": random.choice(["Alive", "Dead"], 60),
        "sex": random.choice(["F", "M"], 60),
        "treatment": ["Aspirin", "Placebo"] * 30,
        "site": [11, 12, 27] * 20,
        "weight": random.normal(70, 9, 60),
        "remarks": ["moved", "fasting"] + [None] * 58,
    }
    pd.DataFrame(columns).to_csv(table := tmp_path / "lab.csv", index=False)
    create_study(tmp_path, table)
    declared = checked(tmp_path).datasets["lab"].columns
    assert declared["treatment"].levels == ["Placebo", "Aspirin"]
    assert declared["site"].type == "factor"
    analyses = checked(tmp_path, uncomment=True).analyses
    assert analyses["summary"].columns == ["status", "sex", "site", "weight"]
    assert analyses["summary"].group == "treatment"
    assert analyses["odds"].formula.startswith("status ~ treatment")
    assert analyses["odds"].event == "Dead"


def test_a_table_given_as_the_folder_is_explained(tmp_path):
    (table := tmp_path / "lab.csv").write_text("y\n1\n")
    with pytest.raises(UserError, match="twinfer init study"):
        create_study(table, None)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "study/data/raw").mkdir(parents=True)
    (earlier := tmp_path / "study/data/raw/lab.csv").write_text("y\n1\n")
    (table := tmp_path / "lab.csv").write_text("y\n2\n")
    with pytest.raises(UserError, match="exists already"):
        create_study(tmp_path / "study", table)
    assert earlier.read_text() == "y\n1\n"
    create_study(tmp_path / "study", earlier)
    with pytest.raises(UserError, match=r"config\.yaml exists already"):
        create_study(tmp_path / "study", None)


def test_every_kind_has_a_suggestion():
    assert {each.kind for each in SUGGESTIONS} >= set(kinds.names()) - {"describe"}


@pytest.mark.parametrize(
    ("heading", "codes", "levels"),
    [
        ("arm (0=placebo, 1=active)", "0 1", {"0": "placebo", "1": "active"}),
        ("arm [1: drug 10 mg; 2: placebo]", "1 2", {"2": "placebo", "1": "drug 10 mg"}),
        ("Sex 1=M 2=F", "1 2", {"1": "M", "2": "F"}),
        ("sex (M=male/F=female)", "F M", {"M": "male", "F": "female"}),
        ("smoker (yes=1, no=2)", "1 2", {"2": "no", "1": "yes"}),
        ("died (1=yes)", "0 1", {"0": "no", "1": "yes"}),
        ("性別（1＝男、2＝女）", "1 2", {"1": "男", "2": "女"}),
        ("ill (0=no, 1=yes, 9=unknown)", "0 1 9", {"0": "no", "1": "yes"}),
        ("pain (0=none, 10=worst)", "0 3 4 10", None),
        ("titre 1:100", "2 3", None),
        ("score (max=10)", "9 10", None),
    ],
)
def test_codes_are_named_from_their_heading(heading, codes, levels):
    declared = from_codebook(heading, codes.split())
    assert (declared and [*declared.settings["levels"].items()]) == (levels and [*levels.items()])


@pytest.mark.parametrize(
    ("sizes", "first"),
    [({"Treated": 8, "Control": 8}, "Control"), ({"liver": 6, "lung": 9, "gut": 7}, "liver")],
)
def test_groups_side_by_side_are_stacked(drafted, sizes, first):
    study = drafted({name: pd.Series(noise(n, ord(name[1]))) for name, n in sizes.items()})
    assert next(iter(study.datasets["t_long"].stack.columns)) == first
    assert {each.data for each in study.analyses.values()} == {"t_long"}
    assert offers(study) == {"two_groups" if len(sizes) == 2 else "linear_model"}


@pytest.mark.parametrize("first", [{"Replicate": [1, 2, 3, 4]}, {"Sample": [*"wxyz"]}])
def test_a_column_that_numbers_the_rows_is_no_group(drafted, first):
    study = drafted(first | {"KO": noise(4, 1), "WT": noise(4, 2)})
    assert study.datasets["t_long"].stack.columns == ["WT", "KO"]


def test_a_grade_keeps_its_order(drafted):
    study = drafted({"arm": ["A", "B"] * 30, "pain": ["severe", "none", "mild"] * 20})
    assert study.datasets["t"].columns["pain"].levels == ["none", "mild", "severe"]
    assert offers(study) == {"independence", "ordinal_model"} & set(kinds.names())


def test_two_measurements_are_not_stacked(drafted):
    weight = pd.Series(noise(19, 2))
    assert [*drafted({"height": pd.Series(noise(20, 1)), "weight": weight}).datasets] == ["t"]


@pytest.mark.parametrize(
    "names", [("before", "after"), ("Prewt", "Postwt"), ("BP day 7 (mmHg)", "BP week 2 (mmHg)")]
)
def test_before_and_after_are_paired(drafted, names):
    study = drafted({names[1]: noise(12, 1), names[0]: noise(12, 2)})
    assert (*study.datasets["t_long"].stack.columns,) == names
    assert study.analyses["comparison"].pair_by == study.datasets["t_long"].id == "row"


def test_a_table_of_counts_is_counted(drafted):
    cells = {"smoker": ["no", "no", "yes", "yes"], "ill": ["no", "yes"] * 2, "n": [90, 12, 61, 30]}
    study = drafted(cells)
    assert study.datasets["t"].count == "n"
    assert study.analyses["odds"].formula == "ill ~ smoker"


@pytest.mark.parametrize(("event", "other"), [("improved", "not improved"), ("Dead", "Alive")])
def test_a_cross_table_is_stacked_and_counted(drafted, event, other):
    study = drafted({"arm": ["drug", "placebo"], event: [30, 12], other: [20, 38]})
    assert study.datasets["t_long"].count == "n"
    assert (study.analyses["risks"].event, study.analyses["risks"].group) == (event, "arm")


def test_times_cut_short_get_only_survival(drafted):
    columns = {"arm": ["A", "B"] * 20, "time": noise(40, 1), "status": [0, 1, 1, 0] * 10}
    assert offers(drafted(columns)) == {"survival"}


def test_a_count_that_was_measured_is_an_outcome(drafted):
    counts = np.random.default_rng(1).poisson(6, 40)
    study = drafted({"spray": ["a", "b"] * 20, "count": counts})
    assert study.datasets["t"].count is None
    assert offers(study) == {"count_model"} & set(kinds.names())


def test_the_treatment_is_found_at_the_end_of_a_wide_table(drafted):
    columns = {"subject": np.arange(60) * 3 + 1001, "phone": np.arange(60) * 911 + 91234567}
    columns |= {f"marker {n}": noise(60, n) for n in range(90)}
    study = drafted(columns | {"response": noise(60, 99), "rx": ["drug", "placebo"] * 30})
    assert study.datasets["t"].id == "subject"
    assert study.analyses["summary"].group == study.analyses["comparison"].group == "rx"
    assert not re.search("subject|phone", repr(study.analyses))


def test_visits_in_rows_are_never_pooled(drafted):
    rows = {"patient": np.repeat(range(1, 21), 3), "week": [0, 6, 12] * 20}
    study = drafted(rows | {"arm": np.repeat(["A", "B"], 30), "score": noise(60, 1)})
    assert study.analyses["summary"].where == {"week": ["0"]}
    assert study.analyses["comparison"].where == {"week": ["12"]}


@pytest.mark.parametrize("numbered", [{}, {"replicate": [1, 2, 3] * 8}])
def test_replicates_are_averaged(drafted, numbered):
    rows = {"mouse": np.repeat(range(1, 9), 3), "genotype": np.repeat(["KO", "WT"], 12)}
    study = drafted(rows | numbered | {"il6": noise(24, 1)})
    assert study.datasets["t_means"].average.by == ["mouse"]
    assert study.analyses["comparison"].data == "t_means"


def test_mice_numbered_within_each_genotype_are_not_paired(drafted):
    rows = {"mouse": [*range(1, 7)] * 2, "genotype": np.repeat(["KO", "WT"], 6)}
    study = drafted(rows | {"il6": noise(12, 1)})
    assert study.datasets["t"].id == "none"
    assert study.analyses["comparison"].pair_by is None


@pytest.mark.parametrize(
    "columns",
    [
        {"group": ["A", "B"] * 20, "mean": noise(40, 1), "SD": noise(40, 2)},
        {"alpha": noise(40, 1), "beta": noise(40, 2)},
    ],
)
def test_nothing_unwise_is_offered(drafted, columns):
    assert not offers(drafted(columns))


def test_a_guessed_encoding_is_written_beside_the_text(tmp_path):
    (table := tmp_path / "t.csv").write_bytes("größe,länge\n1,2\n3,5\n".encode("cp1252"))
    create_study(tmp_path, table)
    text = (tmp_path / "config/config.yaml").read_text("utf-8")
    assert re.search("encoding: cp1252 +# .*größe", text)


def test_a_status_takes_the_time_beside_it_and_no_band_of_a_covariate(drafted):
    age = noise(240, 3)
    columns = {"ttr": noise(240, 1), "relapse": [0, 1, 1] * 80, "arm": ["A", "B"] * 120, "age": age}
    columns |= {"age group": np.where(age < 50, "young", "old"), "years smoking": noise(240, 2)}
    assert drafted(columns).analyses["time_to_event"].formula == "Surv(ttr, relapse) ~ arm + age"


def test_the_number_of_a_hospital_is_no_outcome(drafted):
    study = drafted({"fev": noise(90, 1), "arm": ["A", "B"] * 45, "hospital": [*range(30)] * 3})
    assert study.analyses["comparison"].outcome == "fev"


def test_ph_at_several_depths_is_not_stacked_by_hour(drafted):
    assert [*drafted({f"pH{depth}": noise(20, depth) for depth in (10, 30, 80)}).datasets] == ["t"]


@pytest.mark.parametrize(
    ("heading", "censored", "event", "competing"),
    [
        ("status", 1, 2, 2),
        ("status", 0, 2, 1),
        ("status", 2, 1, 3),
        ("cens", 0, 1, 1),
        ("cens", 1, 0, 0),
        ("CNSR", 1, 0, 0),
        ("censored", "yes", "no", "no"),
    ],
)
def test_the_codes_of_a_status_are_guessed(drafted, heading, censored, event, competing):
    random = np.random.default_rng(1)
    ends, closed = random.exponential(50, 150), random.uniform(30, 80, 150)
    status = np.where(ends > closed, censored, random.choice([event] * 3 + [competing], 150))
    study = drafted({"time": np.minimum(ends, closed), heading: status, "arm": ["A", "B"] * 75})
    offer = study.analyses["time_to_event"]
    assert (offer.censored, offer.event) == ([str(censored)], [str(event)])


def test_of_two_statuses_a_time_takes_its_own(drafted):
    columns = {"block_censor": [0, 0, 1] * 20, "duration": noise(60, 1), "med_censor": [0, 1] * 30}
    assert "Surv(duration, med_censor)" in drafted(columns).analyses["time_to_event"].formula


@pytest.mark.parametrize(("first", "adjusted"), [("0 min", True), ("30 min", False)])
def test_a_trial_is_not_adjusted_for_what_followed_the_treatment(drafted, first, adjusted):
    columns = {"Pt no": range(1, 41), "Group": ["placebo", "drug"] * 20}
    study = drafted(columns | {f"VAS pain {first}": noise(40, 1), "VAS pain 4 h": noise(40, 2)})
    assert any(first in getattr(own, "formula", "") for own in study.analyses.values()) == adjusted
    assert study.analyses["over_time"].data == "t_long"
    assert study.datasets["t_long"].columns["vas_pain"].label == "VAS pain"
    assert study.datasets["t"].subjects == "patients"


def test_headings_become_labels_that_read_within_a_sentence(drafted):
    columns = {"Sore throat? (Y/N)": ["Y", "N"] * 20, "Body Weight (kg)": noise(40, 1)}
    columns |= {"Apgar score (points)": noise(40, 2), "BMI (kg/m2)": noise(40, 3)}
    declared = [*map(drafted(columns).datasets["t"].columns.get, columns)]
    assert [own.label for own in declared] == ["sore throat", "body weight", "Apgar score", "BMI"]
    assert [own.unit for own in declared] == [None, "kg", "points", "kg/m²"]


def test_columns_that_go_together_are_one_subjects(drafted):
    study = drafted({"placebo": noise(20, 1), "drug": noise(20, 1) + noise(20, 2, 0) / 1.3})
    assert study.analyses["comparison"].pair_by == "row"


def test_a_matched_set_is_no_outcome(drafted):
    columns = {"age": noise(90, 1), "case": [1, 0, 0] * 30, "smoker": ["no", "yes"] * 45}
    study = drafted(columns | {"stratum": np.repeat(range(30), 3)})
    assert study.analyses["odds"].formula.startswith("case ~")
    assert "regression" not in study.analyses

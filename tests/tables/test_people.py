"""Identifiers stay out of results, and one person's rows are not taken for several people."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import twinfer
from twinfer.config.analysis import Use
from twinfer.config.dataset import DatasetSettings
from twinfer.config.study import validate_analysis
from twinfer.errors import UserError
from twinfer.tables import store
from twinfer.tables.frames import from_frame
from twinfer.tables.identifiers import identifier
from twinfer.tables.select import analysis_data, select

N = 12
INVENTED = [f"Zq{letter}son" for letter in "abcdefghijkl"]
FULL = [f"Xy{name[2]}la {name}" for name in INVENTED]
DATES = [f"{1940 + 4 * n}-03-{10 + n}" for n in range(N)]


def visits(**people):
    """Three rows for each of the values given."""
    size = len(next(iter(people.values()), range(N)))
    frame = pd.DataFrame({name: np.repeat(values, 3) for name, values in people.items()})
    frame["visit"] = ["v1", "v2", "v3"] * size
    frame["arm"] = np.repeat(np.resize(["a", "b"], size), 3)
    frame["y"] = np.random.default_rng(1).normal(size=3 * size)
    return frame


def table_of(frame, **dataset):
    return from_frame(frame, DatasetSettings(path="t.csv", **dataset))


def settings_of(kind, **settings):
    return validate_analysis({"kind": kind, "data": "t", **settings}, "", 0.95, [])


def data_of(frame, kind, dataset=None, **settings):
    return analysis_data(table_of(frame, **dataset or {}), settings_of(kind, **settings))


PRIVATE = [
    *((name, INVENTED) for name in ("patient_name", "Surname", "Nachname", "氏名", "성명", "ФИО")),
    *((name, INVENTED) for name in ("RecipientLastName", "Prénom", "navn", "Name", "Patient")),
    *((name, [f"2020-01-{n + 10}" for n in range(N)]) for name in ("DOB", "Geb.-Datum", "born")),
    *((name, DATES) for name in ("date_of_birth", "Fødselsdato", "生年月日", "出生日期", "x")),
    ("birth date", 20000 + 401 * np.arange(N)),
    *((name, 700100 + 37 * np.arange(N)) for name in ("MRN", "patient_id", "환자번호", "住院号")),
    ("Tel.", 91234567 + 1013 * np.arange(N)),
    ("postcode", [f"AB{n} 2CD" for n in range(N)]),
    *((name, INVENTED) for name in ("Nazwisko", "Soyadı", "Achternaam", "lname", "Next of kin")),
    ("PESEL", 50020112345 + 1013 * np.arange(3)),
    ("x", ["SW1A 1AA", "M1 1AE", "B33 8TH"]),
    ("x", ["10.1.2.3", "10.44.2.31", "172.16.4.9"]),
    ("Patient", INVENTED[:5]),
    ("x", FULL),
    ("x", ["Anna", "John", "Maria", "Zqason"]),
    ("x", ["Anna", "John"]),
    ("x", ["Anna Zqason", "Xyla Zqbson"]),
    ("x", ["Zqason, K.", "J. Zqbson"]),
    ("x", ["59.9139, 10.7522", "-33.8688, 151.2093"]),
    ("pt", FULL[:4]),
    ("x", ["김민수", "이서연", "박지훈"]),
    ("x", ["Иванов И.И.", "Петрова А.С.", "Сидоров П."]),
    ("x", ["none", "write to zq@example.org"]),
    ("x", [f"+47 22 33 44 {n + 10}" for n in range(N)]),
    ("x", [f"123-45-67{n + 10}" for n in range(N)]),
    ("x", [f"{n + 1} Mill Road" for n in range(3)]),
    ("x", [f"Hauptstraße {n + 1}" for n in range(3)]),
]


@pytest.mark.parametrize(("name", "values"), PRIVATE)
def test_personal_details_reach_no_analysis(name, values):
    frame, dataset = visits(**{name: values}), {"id": "none"}
    for listed in ({}, {"columns": [name, "y"]}, {"where": {"visit": "v1"}}):
        data = data_of(frame, "describe", dataset, **listed)
        assert name not in data.frame
        assert name in data.identifiers
    assert name not in data_of(frame, "independence", dataset, outcome="arm", features=name).frame
    for kind, settings in [
        ("describe", {"group": name}),
        ("independence", {"outcome": name}),
        ("reference_interval", {"outcome": "y", "partition_by": name}),
        ("bootstrap", {"outcome": name, "statistic": "mean"}),
    ]:
        with pytest.raises(UserError, match="identifier: false") as refusal:
            data_of(frame, kind, dataset, **settings)
        assert str(values[0]) not in str(refusal.value)
    paired = data_of(frame, "two_groups", dataset, outcome="y", group="visit", pair_by=name)
    assert [*paired.frame[name].cat.categories] == [f"#{n + 1}" for n in range(len(values))]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, np.arange(N) ** 2) for name in ("lipid", "COVID", "ID50", "number of patients")),
        *((name, ["yes", "no"]) for name in ("patient", "phone", "address", "born")),
        ("PT", [11, 12, 12, 12, 13, 13, 14, 17]),
        ("PT", ["Headache", "Nausea", "Rash", "Fatigue", "Cough"] * 2),
        ("long", np.arange(N) + 0.125),
        ("month", ["Jan", "Feb"]),
        ("hair", ["Light Brown", "Dark Brown"]),
        ("set", ["Per Protocol", "Excluded"]),
        ("child", [0, 0, 0, 0, 0, 0, 1, 1, 2, 3]),
        ("birth_weight", 3000 + 7 * np.arange(N)),
        ("year_of_birth", 1950 + 3 * np.arange(N)),
        ("ID", np.arange(N) + 0.5),
        ("name", ["before", "after"]),
        ("subject", ["maths", "art", "history"]),
        ("drug_name", ["Aspirin", "Heparin", "Placebo"]),
        ("income", ["10 000-19 999", "20 000-29 999", "30 000-39 999"]),
        ("assay date", ["2020-01-01"] * 2 + ["2020-02-01"] * 2),
    ],
)
def test_variables_with_such_headings_stay_variables(name, values):
    table = table_of(visits(**{name: values}))
    assert identifier(table, table.columns[name]) is None


@pytest.mark.parametrize(("digits", "private"), [(4, True), (1, False)])
def test_coordinates_are_private_unless_coarse(digits, private):
    places = np.random.default_rng(1).uniform(10, 60, (2, N)).round(digits)
    data = data_of(visits(Latitude=places[0], home_lon=places[1]), "describe")
    assert [*data.identifiers] == ["Latitude", "home_lon"] * private


@pytest.mark.parametrize("values", [np.arange(N) + 101, [f"P{n}" for n in range(N)]])
def test_pt_names_subjects_where_its_values_do(values):
    with pytest.raises(UserError, match="id: pt"):
        data_of(visits(pt=values), "linear_model", formula="y ~ visit")


def test_a_pattern_of_outcomes_keeps_the_clotting_time():
    settings = settings_of("two_groups", outcomes="*", group="arm")
    assert settings.outcome_columns(["id", "arm", "PT", "INR"], None) == ["PT", "INR"]


def test_a_few_names_in_a_sparse_column_are_not_listed():
    frame = visits().assign(x=FULL[:3] + [None] * (3 * N - 3))
    assert "x" in data_of(frame, "describe").identifiers


def test_a_few_remarks_are_not_listed_unasked():
    frame = visits(Comments=["wife Zqa rang", "seen at home", *[None] * 10])
    assert "Comments" in data_of(frame, "describe").identifiers


def test_a_label_says_what_a_column_holds():
    table = replace(table_of(visits(v1=INVENTED)), labels={"v1": "Surname of patient"})
    assert identifier(table, table.columns["v1"]).private


def test_two_donors_are_subjects_too():
    with pytest.raises(UserError, match="id: none"):
        data_of(visits(donor=["D1", "D2"]), "linear_model", formula="y ~ visit")


def test_the_user_has_the_last_word():
    frame = visits(name=INVENTED, code=[1, 2, 3] * 4)
    columns = {"name": {"identifier": False}, "code": {"identifier": True}}
    data = data_of(frame, "describe", {"columns": columns}, group="name")
    assert [*data.frame["name"].cat.categories] == INVENTED
    assert [*data.set_aside] == ["code"]


def test_distinct_whole_numbers_are_a_quantity_when_named():
    frame = pd.DataFrame({"year": 1990 + np.arange(N), "subject": np.arange(N) + 1, "y": 0.5})
    assert [*data_of(frame, "describe").set_aside] == ["year", "subject"]
    assert data_of(frame, "linear_model", formula="y ~ year").frame["year"].dtype == float
    for formula in ("y ~ subject", "subject ~ year", "y ~ log(subject)"):
        with pytest.raises(UserError, match=r'"subject" .* identifies subjects'):
            data_of(frame, "linear_model", formula=formula)


def test_codes_of_sites_are_a_factor():
    data = data_of(visits(site_id=[3, 10, 12] * 4), "linear_model", formula="y ~ site_id")
    assert [*data.frame["site_id"].cat.categories] == ["3", "10", "12"]


@pytest.mark.parametrize(
    "name", ["id", "Subject", "PatientID", "USUBJID", "Pat.-Nr.", "mouse", "record_id", "患者ID"]
)
def test_a_repeating_subject_is_asked_about(name):
    frame, model = visits(**{name: np.arange(N) + 1}), {"formula": "y ~ arm"}
    with pytest.raises(UserError, match=r"36 rows .* 12 values .* rows 1, 2 and 3.*`id: none`"):
        data_of(frame, "linear_model", **model)
    assert data_of(frame, "linear_model", {"id": "none"}, **model).people is None
    assert data_of(frame, "linear_model", where={"visit": "v2"}, **model).people == N
    frame.loc[frame["visit"] != "v3", "y"] = np.nan
    assert data_of(frame, "linear_model", **model).people == N


@pytest.mark.parametrize(
    ("kind", "settings", "allowed"),
    [
        ("linear_model", {"formula": "y ~ visit + who"}, True),
        ("linear_model", {"formula": "y ~ visit + arm"}, False),
        ("two_groups", {"outcome": "y", "group": "visit", "pair_by": "who"}, True),
        ("two_groups", {"outcome": "y", "group": "visit", "pair_by": "twin"}, True),
        ("two_groups", {"outcome": "y", "group": "arm", "pair_by": "visit"}, False),
        ("bootstrap", {"outcome": "y", "statistic": "mean", "cluster": "who"}, True),
        ("bootstrap", {"outcome": "y", "statistic": "mean", "strata": "who"}, False),
        ("independence", {"outcome": "visit", "adjust_for": "who"}, True),
        ("describe", {}, False),
        ("mixture", {"outcome": "y"}, False),
    ],
)
def test_rows_repeat_only_where_the_analysis_allows_for_it(kind, settings, allowed):
    frame = visits(who=np.arange(N) + 1, twin=[f"t{n}" for n in range(N)])
    if allowed:
        assert data_of(frame, kind, {"id": "Who"}, **settings).people == N
    else:
        with pytest.raises(UserError, match="Keep one row for each subject") as refusal:
            data_of(frame, kind, {"id": "Who"}, **settings)
        assert ("pair_by" in str(refusal.value)) == (kind == "two_groups")


def test_the_plainest_column_decides():
    frame = pd.DataFrame({"patient_id": range(1, 7), "name": FULL[:3] * 2, "y": 0.5})
    assert data_of(frame, "describe").people == 6
    with pytest.raises(UserError, match="`id: name`"):
        data_of(frame.drop(columns="patient_id"), "describe")
    with pytest.raises(UserError, match='Did you mean "patient_id"'):
        data_of(frame, "describe", {"id": "patient"})


def test_subjects_typed_once_over_their_rows_are_noticed(read):
    table = read("subject,y\n1,4\n,5\n2,6\n,7\n3,8\n,9\n")
    with pytest.raises(UserError, match="as_above"):
        analysis_data(table, settings_of("describe", columns="y"))


def test_a_step_loads_the_id_with_its_own_columns(tmp_path):
    table = table_of(visits(subject=np.arange(N) + 1))
    store.save(table, tmp_path / "t.arrow")
    settings = settings_of("linear_model", formula="Y ~ arm")
    assert settings.columns_read(table.names, "none") == ["y", "arm"]
    loaded = store.load(tmp_path / "t.arrow", settings.columns_read(table.names, table.id))
    with pytest.raises(UserError, match="`id: subject`"):
        analysis_data(loaded, settings)


def test_lost_rows_are_counted_by_level(read):
    table = read("arm,y,n,keep\na,1,5,1\na,,2,1\nb,2,3,1\nc,,4,1\nb,,9,0\n,3,1,1\n", count="n")
    data = select(table, [Use("y", "y", "number"), Use("g", "arm", "factor")], {"keep": ["1"]})
    assert data.missing_by_level == {"arm": {"a": (2, 7), "b": (0, 3), "c": (4, 4)}}


def said(frame, kind, **settings):
    dataset = {"id": "patient", "subjects": "patients"}
    results = twinfer.analyse(frame, kind, dataset=dataset, bayes=False, **settings)
    return results.answer, results._repr_html_()


@pytest.mark.parametrize("outcome", [{"outcome": "y"}, {"outcomes": ["y", "z"]}])
def test_visits_that_are_left_out_are_not_counted_as_people(outcome):
    frame = visits(patient=range(N)).eval("z = y**2")
    answer, rows = said(frame, "two_groups", group="arm", where={"visit": ["v3"]}, **outcome)
    assert answer.startswith("Among 12 patients") and "Of 36 observations, only" in rows
    frame.loc[frame["visit"] != "v3", ["y", "z"]] = np.nan
    answer, rows = said(frame, "two_groups", group="arm", **outcome)
    assert answer.startswith("Among 12 patients (") and "36 patients" not in answer + rows


def test_a_condition_is_said_of_the_visits_or_of_the_people_that_it_chooses():
    frame, formula = visits(patient=range(N)), "y ~ visit + (1 | patient)"
    answer, _ = said(frame, "linear_model", formula=formula, where='visit != "v1"')
    assert answer.startswith("Among 12 patients (24 observations with visit other than v1)")
    answer, _ = said(frame, "linear_model", formula=formula, where='arm == "a"')
    assert answer.startswith("Among 6 patients with arm a (18 observations)")


def test_a_coefficient_for_each_subject_is_not_advised_for_odds():
    frame = visits(patient=range(N)).eval("event = (y > 0) * 1")
    with pytest.raises(UserError, match="cluster: patient") as refusal:
        data_of(frame, "logistic_model", formula="event ~ visit")
    assert 'Add "patient" to the formula' not in str(refusal.value)


def test_the_numbers_that_stack_gives_the_rows_are_not_described():
    frame = pd.DataFrame({"control": [1.5, 2.5, 4.0], "treated": [2.0, 3.5, 6.0]})
    stack = {"columns": ["control", "treated"], "as": "group", "value": "weight"}
    results = twinfer.analyse(frame, "describe", group="group", dataset={"stack": stack})
    assert set(results["summary"]["column"]) == {"weight"}


def side_by_side(first, second, alike, **others):
    """Two columns of 40 rows, with that correlation, and the dataset that stacks them."""
    values = np.random.default_rng(1).multivariate_normal([9, 10], [[1, alike], [alike, 1]], 40)
    frame = pd.DataFrame(values, columns=[first, second]).assign(**others)
    return frame, {"stack": {"columns": [first, second], "as": "g", "value": "y"}}


@pytest.mark.parametrize(
    ("headings", "alike", "others"),
    [
        (("before", "after"), 0, {}),
        (("sbp_week4", "sbp_week12"), 0.2, {"age": range(30, 70)}),
        (("placebo", "drug"), 0.8, {}),
        (("OD", "OS"), 0.8, {"arm": ["a", "b"] * 20}),
    ],
)
def test_one_subjects_stacked_values_are_not_pooled_unasked(headings, alike, others):
    frame, dataset = side_by_side(*headings, alike, **others)
    first, second = (frame[name] for name in headings)

    def p(dataset, **own):
        found = twinfer.analyse(
            frame, "two_groups", outcome="y", group="g", bayes=False, dataset=dataset, **own
        )
        return found["tests"]["p_value"][0]

    with pytest.raises(UserError, match=r"(?s)`stack` made several.*id: none.*pair_by: row"):
        p(dataset)
    assert p(dataset, pair_by="row") == pytest.approx(stats.ttest_rel(first, second).pvalue)
    welch = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert p(dataset | {"id": "none"}) == pytest.approx(welch)


@pytest.mark.parametrize("sheet", ["plain", "sorted", "doses", "counts"])
def test_a_column_for_each_separate_group_needs_no_id(sheet):
    frame, dataset = side_by_side("control", "treated", 0)
    if sheet == "sorted":
        frame = frame.apply(np.sort)
    elif sheet == "doses":
        dose = np.tile([0, 10, 20, 40], 10)
        frame = frame.add(dose, axis=0).assign(dose=dose)
    elif sheet == "counts":
        frame = pd.DataFrame({"pain": ["no", "yes"], "before": [10, 30], "after": [25, 15]})
        dataset = {"stack": dataset["stack"] | {"columns": ["before", "after"]}, "count": "y"}
    results = twinfer.analyse(frame, "describe", group="g", dataset=dataset)
    assert results["groups"]["n"].tolist() == [80, 40, 40]

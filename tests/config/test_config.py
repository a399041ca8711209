"""Configs as users type them."""

import json

import jsonschema
import pytest
import yaml

from studies import ROOT
from twinfer.config.problems import ConfigError
from twinfer.config.schema import schema
from twinfer.config.study import load_study

START = "datasets:\n  d: {path: d.csv}\nanalyses:\n"
ANALYSIS = "  a: {kind: two_groups, data: d, outcome: y, group: g%s}\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "config.yaml")

    return load


def test_names_stay_as_typed_and_numbers_convert(load):
    more = ", levels: [no, 010], where: {1.10: null, age: {min: 1e-3}}, bayes: No"
    analysis = load(START + ANALYSIS % more).analyses["a"]
    assert analysis.levels == ["no", "010"]
    assert analysis.where["1.10"] == ["null"]
    assert analysis.where["age"].min == 0.001
    assert not analysis.sampled


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_read(load, encoding):
    text = ("title: 研究\n" + START + ANALYSIS % "").replace("\n", "\r\n")
    assert load(text, encoding).settings.title == "研究"


def test_shared_blocks_empty_headings_and_order(load):
    study = load(
        "order: [c]\nconfidence: 0.9\nfigures:\ndatasets:\n  d:\n    path: d.csv\n    columns:\n"
        "analyses:\n  a10: &a {kind: two_groups, data: d, outcome: y, group: g}\n"
        "  a2: {<<: *a, outcome: z}\n  c: *a\n"
    )
    assert list(study.analyses) == ["c", "a2", "a10"]
    assert (study.analyses["a2"].outcome, study.analyses["a2"].confidence) == ("z", 0.9)


def test_any_kind_may_be_told_not_to_sample(load):
    assert not load(START + "  a: {kind: describe, data: d, bayes: false}").analyses["a"].sampled
    with pytest.raises(ConfigError, match="bayes"):
        load(START + "  a: {kind: describe, data: d, bayes: true}")


def chained_aliases():
    return "\n".join(["k0: &k0 x", *(f"k{n}: &k{n} [*k{n - 1}]" for n in range(1, 1200))])


def nested_aliases():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 10)}]" for n in range(1, 9)]
    return "\n".join(["k0: &k0 x", *levels])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (START + ANALYSIS % ", margin: , better: higher", ["analyses.a.margin", "no value"]),
        (START + ANALYSIS % ", outcome: z", ["analyses.a.outcome", "line 4", "repeated"]),
        (START + ANALYSIS % ", confidence: 95", ["analyses.a.confidence", "0.9999"]),
        (START + ANALYSIS % ", priors: {p: {maen: flat}}", ["priors.p.maen", '"mean"']),
        (START + ANALYSIS % ", priors: {p: {mean: normal(0, 1)}}", ["quote it"]),
        (START + ANALYSIS % ", where: {age: {mni: 1}}", ["where.age.mni", '"min"']),
        (START + ANALYSIS.replace("data: d", "data: e") % "", ["analyses.a.data"]),
        (START + ANALYSIS.replace("  a:", "  ../a:") % "", ["cannot be a folder"]),
        (START + ANALYSIS % "" + ANALYSIS.replace("  a:", "  A:") % "", ["clash"]),
        (START + "  a: {kind: two_groups}", ["a.data", "a.outcome", "a.group", "needed"]),
        (START + "  a:\n\tkind: x", ["line 5", "spaces"]),
        (START + "  a:\n    formula: `a b` ~ x", ["line 5", "backtick"]),
        (START + ANALYSIS % "" + "   b:\n     kind: x", ["5", "same column"]),
        ("titel: x\n" + START + ANALYSIS % ", x: 1", ['"title"', "analyses.a.x"]),
        ("title: !!python/name:os.system x", ["must be in quotes"]),
        ("a: " + "[" * 50 + "]" * 50, ["limit of 20"]),
        (nested_aliases(), ["limit of 1,000,000"]),
        (chained_aliases(), ["limit of 20"]),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 300}]", ["limit of 1,000,000"]),
        ('datasets: {d: {path: "data\\0.csv"}}', ["datasets.d.path", "not text"]),
        ("", ["datasets:"]),
        (START, ["no analyses"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_mistakes_say_where_and_what_to_do(load, text, words):
    with pytest.raises(ConfigError) as refusal:
        load(text)
    for word in words:
        assert word in str(refusal.value)


def test_another_encoding_is_refused_by_line(load):
    with pytest.raises(ConfigError, match=r"line 2\n.*UTF-8"):
        load("seed: 1\ntitle: Måling x\n", "cp1252")


def test_the_schema_accepts_the_example_and_rejects_a_misspelt_key():
    assert json.loads((ROOT / "config/config.schema.json").read_bytes()) == schema(), "make docs"
    config = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
    jsonschema.validate(config, schema())
    config["analyses"]["pr_change"]["margn"] = 2
    with pytest.raises(jsonschema.ValidationError, match="margn"):
        jsonschema.validate(config, schema())

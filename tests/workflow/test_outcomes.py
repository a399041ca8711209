"""Many outcomes in a study: one section, and no more refitting than a change calls for."""

import json

import numpy as np
import pandas as pd

from studies import Study


def remembered(study):
    return {(path, path.stat().st_mtime_ns) for path in study.cache.glob("outcomes/*/*/*.zip")}


def test_a_change_to_one_outcome_refits_that_one_only(study, tmp_path):
    study.set("analyses.b", None)
    study.set("analyses.a.outcome", None)
    study.set("analyses.a.outcomes", ["y", "z"])
    study.run("tables")
    before = remembered(study)
    study.set("analyses.a.outcomes", ["spare", "y", "z"])
    study.set("analyses.a.multiplicity", "fdr")
    study.edit_cell("z", 0, 50)
    study.run()
    assert (len(before), len(before & remembered(study)), len(remembered(study))) == (4, 2, 6)
    assert study.differences_from_scratch(tmp_path / "fresh") == []
    study.set("analyses.a.outcomes", None)
    study.set("analyses.a.multiplicity", None)
    study.set("analyses.a.outcome", "y")
    study.run("tables")
    assert remembered(study) == set()


def test_every_shape_of_family_has_one_figure_and_quotes_no_cell(tmp_path):
    rng, arm = np.random.default_rng(1), np.arange(130) % 2
    table = pd.DataFrame(rng.normal(9, 1, (130, 205)).round(3)).add_prefix("m")
    table = table.assign(m0=table["m0"] + 2 * arm, arm=np.where(arm, "new", "control"))
    table["m9"] = ["Smithers", *table["m9"][1:]]
    few = {"data": "d", "outcomes": ["m0", "m1", "m9"], "bayes": False}
    analyses = {
        "panel": few | {"kind": "two_groups", "group": "arm", "outcomes": "m*"},
        "model": few | {"kind": "linear_model", "formula": "outcome ~ arm", "equivalence": 1},
        "limits": few | {"kind": "reference_interval", "methods": "nonparametric"},
        "screen": {"kind": "independence", "data": "s", "outcomes": ["arm", "high"]},
        "median": few | {"kind": "bootstrap", "statistic": "median", "resamples": 1000},
    }
    tables = {"d.csv": table, "s.csv": table[["arm", "m1", "m9"]].assign(high=table["m0"] > 10)}
    datasets = {name[0]: {"path": f"data/raw/{name}"} for name in tables}
    config = {"figures": {"dpi": 50}, "datasets": datasets, "analyses": analyses}
    study = Study.create(tmp_path, config, tables)
    study.run()
    answers = {}
    for name in analyses:
        written = json.loads((study.cache / f"figures/{name}/section.json").read_bytes())
        answers[name] = written["section"]["answer"]
        assert len(written["pictures"]) == 1
        assert answers[name].endswith("m9 could not be analysed.") == (name != "screen")
    assert "1 of 204 outcomes differed between new and control" in answers["panel"]
    assert "Equivalence was not shown for m0." in answers["model"]
    assert (study.results / "panel/figures/volcano.png").exists()
    assert not any(b"Smithers" in content for content in study.files().values())
    assert "\N{OBJECT REPLACEMENT CHARACTER}" not in study.report()

"""The docs say what is true."""

import re
import runpy
import sys
import types

import pandas as pd
import pytest

from studies import ROOT
from twinfer import kinds
from twinfer.plotting.style import house_style
from views import view_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_config_reference_is_current():
    reference = runpy.run_path(ROOT / "docs/generate.py")["reference"]()
    assert (ROOT / "docs/config.md").read_text(encoding="utf-8") == reference, "make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_python_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec(code, names := {})
    assert "sex[female]" in set(names["results"]["coefficients"]["term"])


def test_the_arviz_example_runs(example, monkeypatch):
    monkeypatch.chdir(example.folder)
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/bayesian.md").read_text(), re.DOTALL)
    exec(code, names := {})
    assert list(names["summary"].index) == ["difference"]


def test_the_kind_on_one_page_is_whole(monkeypatch):
    page = (ROOT / "docs/adding-a-kind.md").read_text(encoding="utf-8")
    parts = dict(re.findall(r"```python\n# (\w+).py\n(.*?)```", page, re.DOTALL))
    for part, code in parts.items():
        module = types.ModuleType(kinds.module_name("correlation", part))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
    monkeypatch.setattr(kinds, "names", lambda: ["correlation"])
    frame = pd.DataFrame({"a": [1, 2, 3, 4, 5, 6], "b": [2, 1, 4, 3, 7, 5]})
    view = view_of(frame, "correlation", x="a", y="b")
    # cor.test(a, b)
    answer = kinds.load("correlation", "wording").write(view).answer
    assert "0.79 (95% CI −0.06 to 0.98; p = 0.061)" in answer
    with house_style():
        assert [chart.role for chart in kinds.load("correlation", "figures").draw(view)] == ["main"]

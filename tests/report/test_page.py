"""The report in a real browser, and users' text in everything that a run writes."""

import csv
import shutil
from xml.etree import ElementTree

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from studies import Study, built_once

LEVELS = ["<b>", "$x_$", "=1+1", "a/b", "_対照 대조 blå", "a very long name " * 6 + "indeed"]
OUTCOME, GROUP = "cost_$_per_$ <i>", "=../arm"


def awkward_study(folder):
    rng = np.random.default_rng(3)
    n = 150
    table = pd.DataFrame(
        {
            OUTCOME: rng.normal(np.tile([20, 30], n // 2), 2).round(2),
            GROUP: rng.choice(LEVELS, n),
            "$dose_": rng.normal(size=n).round(2),
            "@died": rng.choice(["<yes>", "$no^$"], n),
        }
    )
    model = f"`{OUTCOME}` ~ `{GROUP}` + `$dose_`"
    analyses = {
        "two_groups": {"outcome": OUTCOME, "group": GROUP, "levels": LEVELS[1:3]},
        "linear_model": {"formula": model, "priors": {"<a/$b_$>": {}, "=2": {}}},
        "logistic_model": {"formula": f"`@died` ~ `{GROUP}` + `$dose_`", "event": "<yes>"},
        "independence": {"outcome": "@died"},
        "describe": {"group": "@died"},
        "mixture": {"outcome": OUTCOME, "components": 2},
        "stability": {"formula": model, "resamples": 200},
        "reference_interval": {"outcome": OUTCOME, "partition_by": "@died", "resamples": 1000},
        "bootstrap": {"outcome": OUTCOME, "group": "@died", "resamples": 1000},
    }
    config = {
        "title": "</title><script>console.error(1)</script>",
        "figures": {"formats": ["svg", "png"], "dpi": 60},
        "datasets": {"d": {"path": "data/raw/d.csv", "columns": {OUTCOME: {"unit": "$/<m>$"}}}},
        "analyses": {
            kind: {"kind": kind, "data": "d", "title": "=<u>$\\x$</u>", **settings}
            for kind, settings in analyses.items()
        },
    }
    return Study.create(folder, config, {"d.csv": table})


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return built_once(tmp_path_factory, "awkward", awkward_study)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("which", ["example", "awkward"])
def test_the_page_is_offline_and_silent_fits_a_phone_and_prints_whole(request, which):
    url = (request.getfixturevalue(which).results / "report.html").as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 740})
        messages, requests = [], []
        page.on("console", lambda message: messages.append(message.text))
        page.on("request", lambda sent: requests.append(sent.url))
        page.goto(url)
        page.emulate_media(media="print")
        assert page.locator("table:visible").count() == page.locator("table").count()
        assert page.locator("img:visible").count() == page.locator("img").count()
        page.emulate_media(media="screen")
        assert page.locator("table:visible").count() < page.locator("table").count()
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert messages == []
        assert [sent for sent in requests if not sent.startswith("data:")] == [url]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate(
            "[...document.images].every(image => image.width >= 0.75 * image.getAttribute('width'))"
        )
        page.evaluate("scrollTo(0, 5000)")
        page.click(".back")
        assert page.evaluate("scrollY") < 100
        assert page.locator("script, b, i, u").count() == 0
        for link in page.locator("a").evaluate_all("links => links.map(a => a.hash)"):
            assert page.locator(link).count() == 1
        assert ("<b>" in page.inner_text("main")) == (which == "awkward")


def test_figures_draw_every_glyph_and_stay_in_their_folder(awkward):
    logs = (awkward.folder / ".snakemake/twinfer/logs").rglob("*.log")
    assert {log.read_text() for log in logs} == {""}
    figures = list(awkward.results.rglob("*.svg"))
    assert {path.parent.name for path in figures} == {"figures"}
    for path in figures:
        assert ElementTree.parse(path).getroot().tag.endswith("svg")
        # Mathematics would be set in italics.
        assert "Oblique" not in path.read_text(encoding="utf-8"), path


def test_no_spreadsheet_would_evaluate_a_cell(awkward):
    cells = set()
    for path in awkward.results.rglob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    book = openpyxl.load_workbook(awkward.results / "tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert "=1+1" in {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f"]


def test_the_workbook_and_the_word_document_hold_the_results(example):
    welch = pd.read_csv(example.results / "pr_change/tests.csv").iloc[0]
    sheet = openpyxl.load_workbook(example.results / "tables.xlsx")["pr_change"]
    [row] = [row for row in sheet.values if row[0] == "welch"]
    assert row[1:8] == pytest.approx(tuple(welch)[1:], rel=1e-14)
    manuscript, supplement = (
        docx.Document(example.results / f"{name}.docx") for name in ("report", "supplement")
    )
    analyses = len(example.config()["analyses"])
    assert len(manuscript.tables) == len(manuscript.inline_shapes) == analyses
    assert any(f"{welch['estimate']:.1f} ms" in p.text for p in manuscript.paragraphs)
    embedded = {part.blob for d in (manuscript, supplement) for part in d.part.package.image_parts}
    assert embedded == {path.read_bytes() for path in example.results.glob("*/figures/*.png")}

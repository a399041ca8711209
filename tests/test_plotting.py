import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image
from scipy.spatial.distance import pdist

from extents import faults, on_page, sheet_texts, tick_labels
from twinfer.errors import UserError
from twinfer.plotting import pixels
from twinfer.plotting.bars import draw_bars, draw_shares
from twinfer.plotting.canvas import Sheet, label_axes, label_rows, legend, new_plot
from twinfer.plotting.chart import Chart
from twinfer.plotting.groups import Bracket, draw_groups
from twinfer.plotting.intervals import Interval, draw_intervals
from twinfer.plotting.layout import lay_out
from twinfer.plotting.lettering import Label, extent
from twinfer.plotting.points import POINTS, draw_points
from twinfer.plotting.requests import honour
from twinfer.plotting.save import save_figure
from twinfer.plotting.style import house_style

ENDINGS = ("svg", "png", "pdf", "tiff")


def saved(folder, label="血清フェリチン, cost_$_per_$", dpi=80, **style):
    paths = {ending: folder / f"figure.{ending}" for ending in ENDINGS}
    with house_style(**style):
        figure = Sheet(label, "n = 3 \x1b--> <b>")
        axes = figure.add_subplot()
        legend(figure, {"_first": axes.plot([1, 2, 3], [1, 30, 200], "o--")[0]})
        label_axes(axes, label, "Ferritin (µg/l)")
        lay_out(figure)
        save_figure(figure, paths, dpi)
    return paths


def test_a_figure_does_not_depend_on_what_was_drawn_before(tmp_path):
    first = {ending: path.read_bytes() for ending, path in saved(tmp_path).items()}
    saved(tmp_path, "Week 2", dpi=200, width=85, font_size=7)
    assert first == {ending: path.read_bytes() for ending, path in saved(tmp_path).items()}


@pytest.mark.parametrize("ending", ["png", "tiff"])
def test_pixels_have_the_width_and_resolution_asked_for(tmp_path, ending):
    image = Image.open(saved(tmp_path, dpi=600, width=85)[ending])
    assert image.mode == "RGB"
    assert image.width == pytest.approx(85 / 25.4 * 600, abs=1)
    assert [float(dpi) for dpi in image.info["dpi"]] == pytest.approx([600, 600], abs=0.1)


def test_a_tiff_too_large_for_memory_is_refused_before_anything_is_drawn(tmp_path):
    with pytest.raises(UserError, match=r"18,897 by .* a TIFF may have 120,000,000"):
        saved(tmp_path, dpi=1200, width=400, font_size=20)
    assert list(tmp_path.iterdir()) == []


def rendered(figure, dpi):
    figure.set_dpi(dpi)
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


@pytest.mark.parametrize("ending", ["png", "tiff"])
@pytest.mark.parametrize("most", [10**9, 50_000])
def test_pixels_written_in_bands_are_those_of_the_whole_figure(tmp_path, monkeypatch, ending, most):
    monkeypatch.setattr(pixels, "_MOST_PIXELS_IN_A_BAND", most)
    with house_style(title=True):
        figure = groups_chart([[1, 2, 3], [2, 3, 5]], series=factor(["f", "m"], [0, 1] * 3)).figure
        lay_out(figure)
        save_figure(figure, {ending: (path := tmp_path / f"figure.{ending}")}, 150)
        differing = abs(np.asarray(Image.open(path)) - rendered(figure, 150)).max(axis=2) > 40
    assert differing.mean() < 1e-4


@pytest.mark.parametrize("va", ["top", "center", "center_baseline", "baseline", "bottom"])
@pytest.mark.parametrize(("ha", "angle"), [("left", 0), ("center", 90), ("right", 45)])
@pytest.mark.parametrize("text", ["−0.25", "To AVOW $5 or $6\nfifty"])
def test_a_label_lies_where_matplotlib_would_put_it(text, ha, angle, va):
    inked = []
    with house_style(85):
        for kind, given in ((Label, {}), (Text, {"rotation_mode": "anchor"})):
            figure = Sheet("Text")
            artist = figure.add_artist(kind(0.5, 0.5, text, ha=ha, va=va, rotation=angle, **given))
            assert extent(artist).extents == pytest.approx(
                artist.get_window_extent().extents, abs=1.5
            )
            dark = np.argwhere(rendered(figure, 144)[..., 0] < 128)
            inked.append([*dark.min(axis=0), *dark.max(axis=0)])
    assert inked[0] == pytest.approx(inked[1], abs=3)


@pytest.mark.parametrize(("label", "type_3"), [("Week", False), ("血清", True)])
def test_a_pdf_has_truetype_fonts_where_it_can(tmp_path, label, type_3):
    assert (b"/Type3" in saved(tmp_path, label)["pdf"].read_bytes()) == type_3


def test_a_pdf_can_show_names_of_groups_in_japanese(tmp_path):
    with house_style():
        figure = groups_chart([[1, 2], [3, 4]], names=["偽薬", "実薬"]).figure
        lay_out(figure)
        save_figure(figure, {"pdf": (path := tmp_path / "figure.pdf")}, 80)
    assert b"/Type3" in path.read_bytes()


def test_control_characters_in_a_label_leave_the_svg_readable(tmp_path):
    paths = saved(tmp_path, "Dose\x07\x00 a\x0bb", title=True, statistics=True)
    assert ElementTree.parse(paths["svg"]).getroot().tag.endswith("svg")


NAMES = ["Placebo plus standard care", "Empagliflozin 10 mg plus standard care", "Dapagliflozin"]
LONG = "Change in estimated glomerular filtration rate from baseline (mL/min/1.73 m²)"
WORDS = ("Empagliflozin", "Dapagliflozin", "standard", "glomerular")


def factor(names, codes, name=""):
    return pd.Series(pd.Categorical.from_codes(codes, names), name=name)


def groups_chart(samples, names=NAMES, **given):
    figure = Sheet("change by arm", "n = 9")
    axes, names = figure.add_subplot(), names[: len(samples)]
    groups = factor(names, np.repeat(range(len(samples)), [*map(len, samples)]))
    means = [
        Interval(n, m, m - 0.5, m + 0.5) for n, m in zip(names, map(np.mean, samples), strict=True)
    ]
    brackets = [Bracket(names[0], name, 0.004) for name in names[1:]]
    values = np.concatenate(samples)
    draw_groups(axes, values, groups, means, confidence=0.95, brackets=brackets, **given)
    label_axes(axes, "arm", LONG)
    return Chart("groups", figure, role="main")


def finished(chart, asked=()):
    honour([chart], asked)
    lay_out(chart.figure)
    return chart.figure.axes[0]


def bar_heights(axes):
    drawn = [line.get_ydata() for line in axes.lines if line.get_label() != POINTS]
    return np.unique((heights := np.concatenate(drawn))[~np.isnan(heights)])


@pytest.mark.parametrize(
    ("bars", "log", "values", "heights", "words"),
    [
        ("ci", False, [2, 4, 6], [3.5, 4, 4.5], "95% confidence intervals"),
        ("sd", False, [2, 4, 6], [2, 4, 6], "standard deviation"),
        ("sem", False, [2, 4, 6], [4 - 2 / 3**0.5, 4, 4 + 2 / 3**0.5], "standard error"),
        ("iqr", False, [1, 2, 3, 7, 50], [2, 3, 7], "quartiles"),
        ("sd", True, [1, 10, 100], [1, 10, 100], "geometric standard deviation"),
    ],
)
def test_error_bars_are_what_the_caption_says(bars, log, values, heights, words):
    with house_style(error_bars=bars):
        axes = finished(chart := groups_chart([values], log=log))
    assert bar_heights(axes) == pytest.approx(heights)
    assert words in chart.whole_caption


def test_the_title_and_statistics_are_in_the_caption_and_on_the_figure_only_if_asked():
    for wanted in (False, True):
        with house_style(85, title=wanted, statistics=wanted):
            finished(chart := groups_chart([[1, 2, 3], [2, 3, 5]]))
            assert faults(chart.figure) == []
        printed = [text.get_text() for text in sheet_texts(chart.figure)]
        assert printed == (["Change by arm", "n\xa0=\xa09"] if wanted else [])
        assert re.fullmatch(r"Change by arm\. Points .* n = 9\.", chart.whole_caption)


@pytest.mark.parametrize(
    ("brackets", "texts"), [(False, []), (True, ["p = 0.004"]), ("stars", ["**"])]
)
def test_brackets_are_drawn_on_request(brackets, texts):
    with house_style(brackets=brackets):
        axes = finished(groups_chart([[1, 2, 3], [2, 3, 5]]))
    assert [text.get_text() for text in axes.texts] == texts


@pytest.mark.parametrize("size", [3, 12, 40])
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_no_point_hides_another_even_among_ties(size, scale):
    samples = np.random.default_rng(size).integers(1, 2 + size // 3, (2, size))
    with house_style(85, y={"scale": scale}):
        axes = finished(groups_chart(samples))
    [points] = (line for line in axes.lines if line.get_label() == POINTS)
    assert sorted(points.get_ydata()) == sorted(samples.ravel())
    assert pdist(on_page(points)).min() >= points.get_markersize()


@pytest.mark.parametrize("width", [85, 170])
@pytest.mark.parametrize("count", [2, 3, 4, 6, 9, 14, 30])
def test_groups_with_long_names_fit(width, count):
    names = [f"{NAMES[index % 3]} {index}" for index in range(count)]
    with house_style(width, brackets=True):
        finished(chart := groups_chart(np.random.default_rng(1).normal(size=(count, 3)), names))
        assert faults(chart.figure, WORDS) == []


def test_pairs_are_joined_whatever_the_order_of_the_rows():
    with house_style():
        axes = finished(groups_chart([[1, 2, 3], [30, 10, 20]], pairs=np.array([*"abccab"])))
    [joins] = (line for line in axes.lines if line.get_zorder() == 1)
    np.testing.assert_array_equal(joins.get_ydata(), [1, 10, np.nan, 2, 20, np.nan, 3, 30])


def test_a_range_that_leaves_points_out_says_so():
    with house_style(y={"min": 0, "max": 10, "label": "eGFR"}):
        axes = finished(chart := groups_chart([[1, 2, 3], [2, 11, 50]]), ["y"])
    assert (axes.get_ylim(), axes.get_ylabel()) == ((0, 10), "eGFR")
    assert "leaves out 2 of the 6 points" in chart.whole_caption


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"x": {"min": 0}}, "try it as `y`"),
        ({"y": {"scale": "log"}}, "cannot show −1"),
        ({"y": {"min": 100}}, "misses all"),
        ({"y": {"min": 100, "max": 200}}, "misses all"),
        ({"colour": "site"}, "the main figure, `groups`, is not"),
    ],
)
def test_what_cannot_be_done_is_refused_for_an_analysis_and_passed_over_for_a_study(setting, words):
    with house_style(**setting):
        with pytest.raises(UserError, match=words):
            finished(groups_chart([[-1, 2, 3]]), setting)
        axes = finished(groups_chart([[-1, 2, 3]]))
    assert axes.get_ylim()[0] < -1 < 3 < axes.get_ylim()[1]


@pytest.mark.parametrize("width", [85, 170])
@pytest.mark.parametrize("labels", [["f", "m"], NAMES, [LONG, "x" * 90, "血清フェリチン" * 8]])
def test_a_forest_plot_prints_every_number_and_hides_no_interval(width, labels):
    limits = {"Classical": (0.999, 1.001), "Bayesian": (0.02, np.inf)}
    intervals = [Interval(label, 1, *limits[s], s, LONG) for label in labels for s in limits]
    with house_style(width):
        axes = (figure := Sheet("Ratios")).add_subplot()
        draw_intervals(axes, intervals, null=1, log=True, header="Odds ratio (95% CI)")
        lay_out(figure)
        assert faults(figure, WORDS) == []
    assert sum(" to " in text.get_text() for text in axes.texts) == len(intervals)
    assert "An arrow" in figure.notes[0]


@pytest.mark.parametrize("width", [85, 120, 170])
@pytest.mark.parametrize("labels", [["f", "m"], NAMES])
def test_counts_have_columns_or_else_follow_the_names(width, labels):
    intervals = [Interval(x, 0.5, 0.3, 0.9, "", "Sex", ["20/229", "43/247"]) for x in labels]
    with house_style(width):
        axes = (figure := Sheet("Subgroups")).add_subplot()
        draw_intervals(axes, intervals, header="Risk ratio", columns=NAMES[:2])
        lay_out(figure)
        assert faults(figure, WORDS) == []
    printed = " ".join(text.get_text() for text in [*axes.texts, *sheet_texts(figure)])
    assert printed.count("20/229") == printed.count("43/247") == len(labels)
    assert "Placebo" in printed


def test_twelve_ordered_levels_darken_in_order():
    with house_style(85):
        axes = (figure := Sheet("Scores")).add_subplot()
        label_rows(axes, NAMES)
        draw_shares(axes, np.arange(1, 37).reshape(3, 12), [*map(str, range(12))], ordered=True)
        lay_out(figure)
        assert faults(figure, WORDS) == []
    [bars] = axes.collections
    assert (np.diff(bars.get_facecolor()[:12, :3] @ [0.3, 0.59, 0.11]) < 0).all()
    assert bars.get_paths()[1].get_extents().intervalx == pytest.approx([1 / 78, 3 / 78])


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize(
    "ends",
    [
        (1e-9, 3e-9),
        (1e-30, 1e40),
        (0.98, 1.02),
        (1990, 2020),
        (1e6, 1e6 + 0.3),
        (2e12, 9e12),
        (0.3, 4),
    ],
)
def test_ticks_fit_and_say_where_they_are(ends, scale):
    with house_style(85):
        axes = (figure := Sheet("Range")).add_subplot(xscale=scale, yscale=scale)
        axes.plot(ends, ends)
        lay_out(figure)
        assert faults(figure) == []
    as_typed = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")
    for axis in (axes.xaxis, axes.yaxis):
        texts = [
            re.sub(r"(^| × )10(?=[⁻⁰¹²³⁴-⁹])", lambda m: "e" if m[1] else "1e", t.get_text())
            for t in tick_labels(axis)
        ]
        assert len(texts) > 1
        values = [float(text.translate(as_typed)) for text in texts]
        assert values == pytest.approx(axis.get_majorticklocs(), rel=1e-11, abs=0)


def test_text_with_no_place_is_left_out(tmp_path):
    with house_style():
        figure, axes = new_plot("Shares")
        label_rows(axes, ["some", "none"])
        draw_bars(axes, {"": [0.5, np.nan]})
        lay_out(figure)
        save_figure(figure, {ending: tmp_path / f"figure.{ending}" for ending in ENDINGS}, 80)
    assert "nan" not in (tmp_path / "figure.svg").read_text()


def test_a_finished_figure_can_be_edited_and_saved_as_any_other():
    with house_style():
        axes = finished(groups_chart([[1, 2, 3], [2, 30, 50]], names=["偽薬", "実薬"]))
    axes.set(xlabel="Edited", yscale="log", ylim=(1, 100))
    assert [label.get_text() for label in tick_labels(axes.yaxis)] == ["1", "10", "100"]
    axes.figure.savefig(io.BytesIO())
    tight, label = axes.get_tightbbox(), axes.xaxis.label.get_window_extent()
    assert tight.y0 <= label.y0 and tight.x0 <= axes.yaxis.label.get_window_extent().x0
    assert label.intervalx.mean() == pytest.approx(axes.bbox.intervalx.mean(), abs=1)


def test_the_test_of_extents_finds_each_fault():
    with house_style(85):
        axes = (figure := Sheet("Faulty")).add_subplot(xlim=(0, 1), ylim=(0, 1))
        lay_out(figure)
        for x, text in ((0.1, "Empagl\niflozin"), (0.15, "over"), (0.98, "beyond")):
            axes.text(x, 0.8, text)
        draw_points(axes, np.array([0.5]), np.array([0.5]), "red")
        axes.plot([0.5, 0.5], [0.499, 0.501])
        axes.plot(0.5, 0.5, "D")
        found = " ".join(faults(figure, WORDS))
    assert all(w in found for w in ("clipped", "overlaps", "within a word", "a point", "interval"))

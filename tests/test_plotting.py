import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Circle
from PIL import Image
from scipy.ndimage import uniform_filter

from twinfer.plotting.canvas import label_axes, legend, new_figure, plain
from twinfer.plotting.png import write_png
from twinfer.plotting.save import save_figure
from twinfer.plotting.style import house_style


def varied_figure():
    rng = np.random.default_rng(1)
    figure = new_figure("Dose and 血清フェリチン", "n = 40; cost_$_per_$")
    lines, cells, bars = figure.subplots(1, 3)
    handles = lines.plot(np.arange(1, 9), 10 ** rng.uniform(0, 4, 8), "o--")
    lines.set(yscale="log", xlim=(2, 7))
    label_axes(lines, "Week", "Ferritin (µg/l)", share=0.3)
    cells.pcolormesh(rng.random((3, 4))).set_clip_path(
        Circle((2, 1.5), 1.5, transform=cells.transData)
    )
    cells.scatter(*rng.uniform(0, 3, (2, 20)), s=rng.uniform(5, 80, 20), c="red")
    bars.bar([0, 1], [3, 5], hatch="////", facecolor="white", edgecolor="black")
    bars.fill_between([0, 1], [1, 2], alpha=0.4)
    bars.text(0.5, 4, "Two\n\nlines", rotation=30, ha="center")
    for invisible in (" ", "\N{ZERO WIDTH SPACE}", "\N{SOFT HYPHEN}"):
        bars.text(0.5, 3, invisible)
    legend(figure, handles, [plain("_first")])
    return figure


def saved(folder, dpi, endings=("svg", "png")):
    paths = {ending: folder / f"figure.{ending}" for ending in endings}
    with house_style():
        save_figure(varied_figure(), paths, dpi)
    return paths


@pytest.mark.parametrize("dpi", [150, 300])
def test_a_figure_looks_as_matplotlib_alone_would_draw_it(tmp_path, dpi):
    paths = saved(tmp_path, dpi)
    with house_style():
        figure = varied_figure()
        FigureCanvasAgg(figure)
        figure.savefig(tmp_path / "plain.png", dpi=dpi)
        figure.savefig(tmp_path / "plain.svg")
    ours, theirs = (
        uniform_filter(np.asarray(Image.open(path).convert("L"), float), dpi // 12)
        for path in (paths["png"], tmp_path / "plain.png")
    )
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).max() < 40
    assert np.abs(ours - theirs).mean() < 1

    def glyphs(path):
        svg = path.read_text(encoding="utf-8")
        return re.findall(r'href="#((?:DejaVu|Noto)[^"]+)"', svg), set(
            re.findall(r'id="([^"]+)"', svg)
        )

    used, defined = glyphs(paths["svg"])
    assert used == glyphs(tmp_path / "plain.svg")[0]
    assert defined.issuperset(used)


def test_a_figure_does_not_depend_on_what_was_drawn_before(tmp_path):
    first = {e: path.read_bytes() for e, path in saved(tmp_path, 80, ("svg", "png", "pdf")).items()}
    with house_style(85, 7):
        other = new_figure("Week 2", "Ferritin")
        other.add_subplot()
        save_figure(other, {e: tmp_path / f"other.{e}" for e in first}, 600)
    assert first == {e: path.read_bytes() for e, path in saved(tmp_path, 80, tuple(first)).items()}


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (301, 17)])
def test_pillow_reads_back_every_pixel_and_the_resolution(tmp_path, shape):
    pixels = np.random.default_rng(1).integers(256, size=(*shape, 4), dtype=np.uint8)
    write_png(pixels, 600, path := tmp_path / "noise.png")
    Image.open(path).verify()
    np.testing.assert_array_equal(Image.open(path), pixels)
    assert Image.open(path).info["dpi"] == pytest.approx((600, 600), abs=0.1)


def test_control_characters_in_a_label_leave_the_svg_readable(tmp_path):
    paths = {ending: tmp_path / f"figure.{ending}" for ending in ("svg", "png")}
    with house_style():
        figure = new_figure("Dose\x07", "n = 3 \x1b--> <b>")
        label_axes(figure.add_subplot(), "\x00", "a\x0bb")
        save_figure(figure, paths, 50)
    assert ElementTree.parse(paths["svg"]).getroot().tag.endswith("svg")

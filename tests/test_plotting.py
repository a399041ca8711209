from xml.etree import ElementTree

import pytest
from PIL import Image

from twinfer.plotting.canvas import label_axes, legend, new_figure
from twinfer.plotting.save import save_figure
from twinfer.plotting.style import house_style

ENDINGS = ("svg", "png", "pdf", "tiff")


def saved(folder, label="血清フェリチン, cost_$_per_$", dpi=80, **style):
    paths = {ending: folder / f"figure.{ending}" for ending in ENDINGS}
    with house_style(**style):
        figure = new_figure(label, "n = 3 \x1b--> <b>")
        axes = figure.add_subplot()
        legend(figure, axes.plot([1, 2, 3], [1, 30, 200], "o--"), ["_first"])
        label_axes(axes, label, "Ferritin (µg/l)")
        save_figure(figure, paths, dpi)
    return paths


def test_a_figure_does_not_depend_on_what_was_drawn_before(tmp_path):
    first = {ending: path.read_bytes() for ending, path in saved(tmp_path).items()}
    saved(tmp_path, "Week 2", dpi=200, width=85, font_size=7)
    assert first == {ending: path.read_bytes() for ending, path in saved(tmp_path).items()}


@pytest.mark.parametrize("ending", ["png", "tiff"])
def test_pixels_have_the_width_and_resolution_asked_for(tmp_path, ending):
    image = Image.open(saved(tmp_path, dpi=600, width=85)[ending])
    assert image.width == pytest.approx(85 / 25.4 * 600, abs=1)
    assert [float(dpi) for dpi in image.info["dpi"]] == pytest.approx([600, 600], abs=0.1)


def test_control_characters_in_a_label_leave_the_svg_readable(tmp_path):
    paths = saved(tmp_path, "Dose\x07\x00 a\x0bb", title=True, statistics=True)
    assert ElementTree.parse(paths["svg"]).getroot().tag.endswith("svg")

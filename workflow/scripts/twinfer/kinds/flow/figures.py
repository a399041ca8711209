"""The diagram. Lengths are in points, down from the top left."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Polygon, Rectangle

from twinfer import formatting as fmt
from twinfer.kinds.flow.phrases import Flow
from twinfer.kinds.flow.settings import EVERYONE, Settings, Step
from twinfer.plotting.canvas import full_width, new_figure
from twinfer.plotting.chart import Chart
from twinfer.plotting.style import INK
from twinfer.plotting.text import plain, small, text_height, text_width, wrap
from twinfer.present.view import View

_PAD = 4
_GAP = 10
_HEAD = 4
_LINE = 0.7
# In sizes of the font. A narrower lane would break words.
_LEAST_LANE = 11
_FILL = "#F0F0F0"


@dataclass(frozen=True)
class _Lane:
    """A column of boxes, and the line that runs down it, with exclusions to its right."""

    group: str
    left: float
    right: float
    line: float
    end: float
    beside: list[str] = field(default_factory=list)


def draw(view: View[Settings]) -> Iterator[Chart]:
    flow = Flow(view)
    figure = new_figure(flow.title)
    axes, width = figure.add_subplot(), full_width() - 2 * _PAD
    divided = 0 < len(flow.groups) <= width / (_LEAST_LANE * small())
    trunk = flow.layout.trunk if divided else len(flow.steps)
    # Groups with no room for a lane each are counted beside the totals.
    beside = [] if divided else flow.groups
    middle, half = (0.5 if divided else 0.3) * width, 0.3 * width
    lanes = [_Lane(EVERYONE, middle - half, middle + half, middle, width, beside)]
    y = _boxes(axes, lanes, [_text(flow, flow.steps[0], lanes[0])], 0)
    for step in flow.steps[1:trunk]:
        y = _step(axes, flow, step, lanes, y)
    if divided:
        pitch = (width + _GAP) / len(flow.groups)
        spans = [(at * pitch, (at + 1) * pitch - _GAP) for at in range(len(flow.groups))]
        lanes = [
            _Lane(group, left, right, left + _GAP, right)
            for group, (left, right) in zip(flow.groups, spans, strict=True)
        ]
        y = _divide(axes, middle, [(left + right) / 2 for left, right in spans], y)
        last = flow.steps[trunk - 1]
        names = [_text(flow, last, lane, flow.group_name(lane.group)) for lane in lanes]
        y = _boxes(axes, lanes, names, y, bold=True)
        for step in flow.steps[trunk:]:
            y = _step(axes, flow, step, lanes, y)
    figure.row_heights[axes] = y
    axes.set(xlim=(0, width), ylim=(y, 0), xticks=[], yticks=[], frame_on=False)
    order = fmt.listing([flow.group_name(group) for group in beside])
    yield Chart("flow", figure, f"After a total come those for {order}." * bool(beside), "main")


def _counted(label: str, sizes: list[int]) -> str:
    total, *parts = map(fmt.count, sizes)
    return f"{plain(fmt.capital(label))} (n = {total}{': ' * bool(parts)}{'; '.join(parts)})"


def _text(flow: Flow, step: Step, lane: _Lane, label: str = "") -> list[str]:
    """A box's count, and those of its asides, unless the arms' boxes are about to give them."""
    at, last = flow.steps.index(step), flow.layout.trunk - 1
    deferred = at == last and flow.groups and lane.group == EVERYONE and not lane.beside
    groups = [lane.group, *lane.beside * (at >= last)]
    labels = [(label or step.label, step)]
    labels += [] if deferred else [(aside.label, aside) for aside in flow.asides(step)]
    return [_counted(name, [flow.at(own, group).n for group in groups]) for name, own in labels]


def _step(axes: Axes, flow: Flow, step: Step, lanes: list[_Lane], top: float) -> float:
    """The exclusions that lead to a step, and its boxes. Returns where they end."""
    bottom = top + _GAP / 2
    # Where anyone left, every arm says how many did, so that the arms can be read across.
    for lane in lanes if flow.at(step).excluded else ():
        groups = [lane.group, *lane.beside * (flow.steps.index(step) >= flow.layout.trunk)]
        heading = _counted(step.excluded, [flow.at(step, group).excluded for group in groups])
        why = [flow.reasons(step, group) for group in groups]
        reasons = [_counted(reason, [own.get(reason, 0) for own in why]) for reason in why[0]]
        left = lane.line + (2 if len(lanes) == 1 else 1) * _GAP
        end = _exclusions(axes, left, lane.end, top + 0.8 * _GAP, heading, reasons)
        level = top + 0.8 * _GAP + _PAD + text_height("x", small()) / 2
        _arrow(axes, (lane.line, level), (left, level))
        bottom = max(bottom, end)
    bottom += _GAP
    for lane in lanes:
        _arrow(axes, (lane.line, top), (lane.line, bottom))
    texts = [_text(flow, step, lane) for lane in lanes]
    return _boxes(axes, lanes, texts, bottom)


def _boxes(
    axes: Axes, lanes: list[_Lane], texts: list[list[str]], top: float, bold: bool = False
) -> float:
    """One to a lane, all as high as the fullest."""
    room = lanes[0].right - lanes[0].left - 2 * _PAD
    wrapped = [
        [wrap(first, room, small(), bold), wrap("\n".join(rest), room, small())]
        for first, *rest in texts
    ]
    heights = [[text_height(text, small()) for text in own] for own in wrapped]
    height = 3 * _PAD + max(map(sum, heights))
    for lane, own, (above, below) in zip(lanes, wrapped, heights, strict=True):
        _frame(axes, lane.left, lane.right, top, height, _FILL)
        x, y = (lane.left + lane.right) / 2, top + (height - below) / 2
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": small()}
        axes.text(x, y, own[0], weight="bold" if bold else "normal", **look)
        if below:
            axes.text(x, y + (above + below) / 2, own[1], **look)
    return top + height


def _exclusions(
    axes: Axes, left: float, right: float, top: float, heading: str, reasons: list[str]
) -> float:
    y, bullet = top + _PAD, text_width("• ", small())
    for index, line in enumerate([heading, *reasons]):
        x = left + _PAD + bullet * bool(index)
        text = wrap(line, right - _PAD - x, small())
        axes.text(x, y + 1, text, va="top", size=small())
        if index:
            axes.text(left + _PAD, y + 1, "•", va="top", size=small())
        y += text_height(text, small())
    _frame(axes, left, right, top, y + _PAD - top, "white")
    return y + _PAD


def _frame(axes: Axes, left: float, right: float, top: float, height: float, fill: str) -> None:
    box = Rectangle((left, top), right - left, height, fc=fill, ec=INK, lw=_LINE, clip_on=False)
    axes.add_artist(box)


def _divide(axes: Axes, middle: float, centres: list[float], top: float) -> float:
    level, bottom = top + _GAP, top + 2.4 * _GAP
    axes.plot([middle, middle], [top, level], color=INK, linewidth=_LINE)
    axes.plot([centres[0], centres[-1]], [level, level], color=INK, linewidth=_LINE)
    for x in centres:
        _arrow(axes, (x, level), (x, bottom))
    return bottom


def _arrow(axes: Axes, start: tuple[float, float], tip: tuple[float, float]) -> None:
    """Straight down, or to the right."""
    (x, y), down = tip, start[0] == tip[0]
    base = (x, y - _HEAD) if down else (x - _HEAD, y)
    wings = [(base[0] + side * down, base[1] + side * (not down)) for side in (-2, 2)]
    axes.plot(*zip(start, base, strict=True), color=INK, linewidth=_LINE)
    axes.add_artist(Polygon([tip, *wings], color=INK, linewidth=0))

"""The diagram. Lengths are in points, down from the top left."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrow, Rectangle

from twinfer import formatting as fmt
from twinfer.kinds.flow.phrases import Flow
from twinfer.kinds.flow.settings import EVERYONE, Settings, Step
from twinfer.plotting.canvas import full_width, new_plot, write
from twinfer.plotting.chart import Chart
from twinfer.plotting.style import INK
from twinfer.plotting.text import plain, small, text_height, text_width, widest_word, wrap
from twinfer.present.view import View

_PAD = 3
_GAP = 10
_HEAD = 4
_LINE = 0.7
_FILL = "#F0F0F0"


@dataclass(frozen=True)
class _Lane:
    """A column of boxes, and the line that runs down it, with exclusions to its right."""

    group: str
    left: float
    right: float
    line: float
    exclusions: tuple[float, float]
    """Their left and right."""


def draw(view: View[Settings]) -> Iterator[Chart]:
    flow = Flow(view)
    figure, axes = new_plot(flow.title)
    width = full_width() - 8
    arms = _arms(flow, width)
    divides = flow.layout.trunk - 1 if arms else None
    middle, half = (0.5 if arms else 0.3) * width, 0.3 * width
    lanes = [_Lane(EVERYONE, middle - half, middle + half, middle, (middle + 2 * _GAP, width))]
    y = 0.0
    for at, step in enumerate(flow.steps):
        # Groups with no room for a lane each are listed in the boxes.
        listed = [] if arms else flow.groups
        if at:
            y = _descend(axes, flow, step, lanes, y, listed * (at >= flow.layout.trunk))
        if at == divides:
            y = _boxes(axes, lanes, [[_counted(step.label, flow.at(step).n)]], y)
            y, lanes = _divide(axes, middle, arms, y), arms
        listed = listed * (at >= flow.layout.trunk - 1)
        texts = [_remaining(flow, step, lane.group, listed, named=at == divides) for lane in lanes]
        y = _boxes(axes, lanes, texts, y, bold=at == divides or bool(listed))
    figure.row_heights[axes] = y
    axes.set(xlim=(0, width), ylim=(y, 0), xticks=[], yticks=[], frame_on=False)
    yield Chart("flow", figure, "", "main")


def _arms(flow: Flow, width: float) -> list[_Lane]:
    """A lane for each group, or none if they would be so narrow as to break a word."""
    pitch, arms = (width + 2 * _PAD) / max(len(flow.groups), 1), []
    step_in = min(max(pitch / 9, _GAP), 2 * _GAP)
    for at, group in enumerate(flow.groups):
        left, right = at * pitch, (at + 1) * pitch - 2 * _PAD
        arms.append(_Lane(group, left, right, left + 0.35 * step_in, (left + step_in, right)))
        # Each text, whether it is bold, and how far it is indented.
        texts = [(flow.group_name(group), True, 0.0)]
        for step in flow.steps[flow.layout.trunk - 1 :]:
            texts += [(text, False, 0.0) for text in _remaining(flow, step, group, [])]
        for step in flow.steps[flow.layout.trunk :]:
            heading, *reasons = _excluded(flow, step, group, [])
            texts += [(heading, False, step_in)]
            texts += [(why, False, step_in + _bullet()) for why in reasons]
        widest = max(widest_word(text, small(), bold) + indent for text, bold, indent in texts)
        if widest > right - left - 2 * _PAD:
            return []
    return arms


def _counted(label: str, n: int) -> str:
    return f"{plain(fmt.capital(label))} (n\xa0=\xa0{fmt.count(n)})"


def _remaining(
    flow: Flow, step: Step, group: str, listed: list[str], named: bool = False
) -> list[str]:
    """The lines of a box, which is `named` after its group where that begins."""
    lines = [_counted(flow.group_name(group) if named else step.label, flow.at(step, group).n)]
    for own in (step, *flow.asides(step)):
        if own.aside:
            lines += [*[""] * bool(listed), _counted(own.label, flow.at(own, group).n)]
        lines += [_counted(flow.group_name(each), flow.at(own, each).n) for each in listed]
    return lines


def _excluded(flow: Flow, step: Step, group: str, listed: list[str]) -> list[str]:
    """A heading, and then the reasons, under each group that is listed."""
    lines = [_counted(step.excluded, flow.at(step, group).excluded)]
    for each in listed:
        why = [f"{reason} {fmt.count(n)}" for reason, n in flow.reasons(step, each).items()]
        left = _counted(flow.group_name(each), flow.at(step, each).excluded)
        lines.append(f"{left}: {plain('; '.join(why))}" if why else left)
    reasons = {} if listed else flow.reasons(step, group)
    return lines + [_counted(reason, n) for reason, n in reasons.items()]


def _descend(
    axes: Axes, flow: Flow, step: Step, lanes: list[_Lane], top: float, listed: list[str]
) -> float:
    """The arrows that lead to a step, with the exclusions beside them. Returns where they end."""
    bottom, upper = top + _GAP / 2, top + 0.8 * _GAP
    # Where anyone left, every arm says how many did, so that the arms can be read across.
    for lane in lanes if flow.at(step).excluded else ():
        (left, right), y = lane.exclusions, upper + _PAD
        for at, line in enumerate(_excluded(flow, step, lane.group, listed)):
            x = left + _PAD + _bullet() * bool(at)
            text = wrap(line, right - _PAD - x, small())
            write(axes, x, y + 1, text, va="top")
            if at:
                write(axes, left + _PAD, y + 1, "•", va="top")
            y += text_height(text, small())
        _frame(axes, left, right, upper, y + _PAD - upper, "white")
        level = upper + _PAD + text_height("x", small()) / 2
        _arrow(axes, (lane.line, level), (left, level))
        bottom = max(bottom, y + _PAD)
    for lane in lanes:
        _arrow(axes, (lane.line, top), (lane.line, bottom + _GAP))
    return bottom + _GAP


def _bullet() -> float:
    return text_width("• ", small())


def _boxes(
    axes: Axes, lanes: list[_Lane], texts: list[list[str]], top: float, bold: bool = False
) -> float:
    """One to a lane, all as high as the fullest. Only the first line may be `bold`."""
    room = lanes[0].right - lanes[0].left - 2 * _PAD
    wrapped = [
        [wrap(first, room, small(), bold), "\n".join(wrap(line, room, small()) for line in rest)]
        for first, *rest in texts
    ]
    heights = [[text_height(text, small()) for text in own] for own in wrapped]
    height = 4 * _PAD + max(map(sum, heights))
    for lane, own, (above, below) in zip(lanes, wrapped, heights, strict=True):
        _frame(axes, lane.left, lane.right, top, height, _FILL)
        x, y = (lane.left + lane.right) / 2, top + (height - below) / 2
        write(axes, x, y, own[0], ha="center", va="center", weight="bold" if bold else "normal")
        write(axes, x, y + (above + below) / 2, own[1], ha="center", va="center")
    return top + height


def _frame(axes: Axes, left: float, right: float, top: float, height: float, fill: str) -> None:
    box = Rectangle((left, top), right - left, height, fc=fill, ec=INK, lw=_LINE, clip_on=False)
    axes.add_artist(box)


def _divide(axes: Axes, middle: float, arms: list[_Lane], top: float) -> float:
    level, bottom = top + _GAP, top + 2.4 * _GAP
    centres = [(arm.left + arm.right) / 2 for arm in arms]
    axes.plot([middle, middle, centres[0], centres[-1]], [top, *[level] * 3], color=INK, lw=_LINE)
    for x in centres:
        _arrow(axes, (x, level), (x, bottom))
    return bottom


def _arrow(axes: Axes, start: tuple[float, float], tip: tuple[float, float]) -> None:
    right, down = tip[0] - start[0], tip[1] - start[1]
    arrow = FancyArrow(*start, right, down, color=INK, linewidth=0, length_includes_head=True)
    arrow.set_data(width=_LINE, head_width=_HEAD, head_length=_HEAD)
    axes.add_artist(arrow)

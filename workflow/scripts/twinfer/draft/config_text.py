"""The text of a drafted config."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml

from twinfer.draft.offers import Offered
from twinfer.draft.outline import MOST_DESCRIBED, Outline
from twinfer.draft.reading import Reading
from twinfer.draft.survey import Survey
from twinfer.formatting import count

_WIDTH = 100
_GUESSED = ("event", "censored")


def config_text(title: str, reading: Reading, plan: Outline, offered: Offered, active: int) -> str:
    """The first `active` analyses on offer are switched on, and the rest are comments."""
    lines = [
        "# yaml-language-server: $schema=config.schema.json",
        _setting(0, "title", title),
        "# The report takes the analyses in order of name, after any that are listed here.",
        "order: [summary]",
        "",
        *(line for note in plan.notes for line in _comment(0, note)),
        "datasets:",
        f"  {_yaml(plan.name)}:",
        *_dataset(reading, plan),
        *_columns(plan),
        *(line for name, made in plan.datasets.items() for line in _block(name, made)),
        "",
        "analyses:",
        *_block("summary", {"kind": "describe", **plan.summary}),
        *(_left_out(reading.found, plan) if reading.found else []),
        *_analyses(offered, active),
    ]
    return "\n".join(lines) + "\n"


def _yaml(value: Any) -> str:
    """On one line, and quoted only where needed."""
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, dict):
        pairs = (f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items())
        return "{" + ", ".join(pairs) + "}"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,8}", str(value)):
        return str(value)
    style = None if str(value).isprintable() else '"'
    text = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=10**9
    )
    return text.strip()[1:-1]


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _setting(depth: int, key: str, value: Any, remark: str = "", *, active: bool = True) -> str:
    line = f"{'  ' * depth}{'' if active else '# '}{_yaml(key)}: {_yaml(value)}"
    return f"{line}  # {_printable(remark)}" if remark else line


def _comment(depth: int, text: str) -> list[str]:
    start = f"{'  ' * depth}# "
    return textwrap.wrap(_printable(text), _WIDTH, initial_indent=start, subsequent_indent=start)


def _block(name: str, settings: dict[str, Any]) -> Iterator[str]:
    yield f"  {_yaml(name)}:"
    for key, value in settings.items():
        if len(line := _setting(2, key, value)) > _WIDTH and isinstance(value, list):
            yield from (f"    {key}:", *(f"      - {_yaml(each)}" for each in value))
        else:
            yield line


def _dataset(reading: Reading, plan: Outline) -> Iterator[str]:
    for key, value in (reading.settings | plan.settings).items():
        for doubt in reading.settled:
            yield from _comment(2, str(doubt)) if doubt.key == key else []
        yield _setting(2, key, value, reading.remarks.get(key, ""))
    for error in reading.unsettled:
        yield from _comment(2, str(error))
        if error.key in reading.guesses:
            yield _setting(2, error.key, reading.guesses[error.key], active=False)
    if "subjects" not in plan.settings:
        yield _setting(2, "subjects", "patients", "what the report calls them", active=False)
    for key, value in plan.offered.items():
        yield _setting(2, key, value, "if each row stands for that many", active=False)


def _columns(plan: Outline) -> Iterator[str]:
    if plan.declared:
        yield "    # Labels as they read in a sentence, units, and levels with the reference first."
        yield "    columns:"
    for position, (name, each) in enumerate(plan.declared.items()):
        if each.active or position < MOST_DESCRIBED:
            yield _setting(3, name, each.settings, each.remark, active=each.active)


def _left_out(found: Survey, plan: Outline) -> Iterator[str]:
    for name, reason in found.left_out.items():
        if name != found.id:
            yield from _comment(2, f'"{name}" is left out: {reason.rstrip(".")}.')
    if more := found.unseen + max(len(plan.declared) - MOST_DESCRIBED, 0):
        yield f"    # The table has {count(more, 'more column')}."


def _analyses(offered: Offered, active: int) -> Iterator[str]:
    for position, (suggestion, settings) in enumerate(offered):
        if position == active:
            yield ""
            yield "  # These fit the columns, whose roles are guessed. To use one, delete the `# `"
            yield "  # from its lines."
        start = "  " if position < active else "  # "
        yield from ("", f"{start}{suggestion.name}:")
        yield start + _setting(1, "kind", suggestion.kind, suggestion.question)
        for key, value in settings.items():
            yield start + _setting(1, key, value, "a guess: check it" * (key in _GUESSED))

"""YAML in which every scalar is text as typed, so that `no`, `01` and `1.10` stay as they are."""

from collections.abc import Iterator
from typing import Any, NoReturn

import yaml

from twinfer.config.problems import ConfigError, Problem, join_keys

MAX_BYTES = 5_000_000
MAX_DEPTH = 20
MAX_VALUES = 1_000_000
_LETTERS_PER_VALUE = 20
_ALIGN = "Settings of one block must start in the same column, indented with spaces."
# By the words in which the parser describes what it met.
_ADVICE = {
    "cannot start any token": "Indent with spaces, not tabs, and put quotes around text that "
    'starts with a sign or a backtick, as in unit: "%" or formula: "`body mass` ~ sex".',
    "tab character": _ALIGN,
    "expected key": _ALIGN,
    "document start": _ALIGN,
    "mapping values": f"Put quotes around text that holds a colon. {_ALIGN}",
    "expected ':'": "Write each setting as `name: value`, with a space after the colon.",
}


def parse(text: bytes, source: str) -> Any:
    """Nested dicts, lists and strings."""
    if len(text) > MAX_BYTES:
        raise ConfigError([Problem("", f"It is over the limit of {MAX_BYTES:,} bytes.")], source)
    try:
        return _Builder(yaml.parse(text, yaml.CBaseLoader), source).document()
    except yaml.MarkedYAMLError as error:
        marks = filter(None, (error.context_mark, error.problem_mark))
        place = "line " + " to ".join(map(str, sorted({mark.line + 1 for mark in marks})))
        found = (advice for words, advice in _ADVICE.items() if words in str(error.problem))
        advice = next(found, "Close every bracket and quote.")
        problem = Problem(place, f"This is not valid YAML: {error.problem}. {advice}")
    except yaml.reader.ReaderError as error:
        line = text[: error.position].count(b"\n") + 1
        problem = Problem(f"line {line}", "This is not UTF-8 text. Save the file as UTF-8.")
    raise ConfigError([problem], source)


class _Builder:
    def __init__(self, events: Iterator[Any], source: str) -> None:
        self.events = events
        self.source = source
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        """Each one's value, size and depth, which count again wherever it is used."""
        self.values = self.deepest = 0

    def document(self) -> Any:
        starts = (event for event in self.events if isinstance(event, yaml.NodeEvent))
        first = next(starts, None)
        value = self._value(first, ()) if first else None
        for extra in starts:
            if self._value(extra, ()):
                self._refuse(extra, (), "A second document starts here. Remove the `---` line.")
        return value

    def _refuse(self, event: Any, path: tuple[str, ...], message: str) -> NoReturn:
        key = join_keys(*path[:6])
        place = f"line {event.start_mark.line + 1}"
        raise ConfigError([Problem(f"{key} ({place})" if key else place, message)], self.source)

    def _value(self, event: Any, path: tuple[str, ...], depth: int = 0) -> Any:
        before, deepest_before = self.values, self.deepest
        self.values, self.deepest = before + 1, depth
        self._check_limits(event, path)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                self._refuse(event, path, "Text that starts with * must be in quotes.")
            value, size, height = self.anchors[str(event.anchor)]
            self.values += size
            self.deepest += height
        elif event.tag:
            self._refuse(event, path, "Text that starts with ! must be in quotes.")
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value
            self.values += len(value) // _LETTERS_PER_VALUE
            if "\0" in value:
                self._refuse(event, path, r"`\0` is not text. Write a path with /, not \.")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, path, depth + 1) for item in self._members()]
        else:
            value = self._mapping(path, depth + 1)
        self._check_limits(event, path)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = value, self.values - before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return value

    def _check_limits(self, event: Any, path: tuple[str, ...]) -> None:
        if self.deepest > MAX_DEPTH:
            self._refuse(event, path, f"Settings nest deeper than the limit of {MAX_DEPTH}.")
        if self.values > MAX_VALUES:
            self._refuse(event, path, f"The config is over the limit of {MAX_VALUES:,} values.")

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, path: tuple[str, ...], depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._members():
            key = self._value(event, path, depth)
            if not key or not isinstance(key, str):
                self._refuse(event, path, "A name is missing, or needs quotes around it.")
            if key in own:
                self._refuse(event, (*path, key), f'"{key}" is repeated. Rename or remove one.')
            own[key] = self._value(next(self.events), (*path, key), depth)
        shared = own.pop("<<", [])
        for defaults in shared if isinstance(shared, list) else [shared]:
            if not isinstance(defaults, dict):
                self._refuse(event, path, "`<<` takes a block of settings, such as `<<: *common`.")
            own = defaults | own
        if path[-1:] == ("levels",) or path[-2:] == ("stack", "columns"):
            return own
        # Sorted, so that elsewhere the order of keys can change no result.
        return dict(sorted(own.items()))

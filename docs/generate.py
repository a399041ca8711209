"""Write config/config.schema.json and docs/config.md from the settings' own definitions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinfer.config.schema import schema, schema_text

ROOT = Path(__file__).resolve().parents[1]
SHARED = ("kind", "data", "title", "confidence", "where", "figure", "manuscript")

INTRODUCTION = """\
# Config reference

<!-- Generated from the schema by `make docs`. Edit the settings' docstrings, not this page. -->

A study's settings are in `config/config.yaml`, saved as UTF-8.

- Names and levels are text as typed, quoted or not: `no`, `01` and `1.10` stay what they are.
- An unknown or repeated key is an error. Inside `{...}`, quote a value that holds a comma, such as
  `"normal(0, 10)"`.
- The order of keys changes nothing, except in `levels` and `stack.columns`. Sections of the
  report go by name, or as `order` lists them.
- Anchors and `<<` may share settings between analyses.
- A config may hold 5 MB and 1,000,000 values, nested 20 deep.
- Editors complete and check it from `config/config.schema.json`, which its first line names.
"""


def _values(node: dict[str, Any]) -> str:
    if "anyOf" in node or "oneOf" in node:
        options = node.get("anyOf") or node["oneOf"]
        return " or ".join(dict.fromkeys(filter(None, map(_values, options))))
    if "enum" in node or "const" in node:
        return ", ".join(f"`{value}`" for value in node.get("enum") or [node["const"]])
    match node.get("type"):
        case "null":
            return ""
        case "array":
            return "list"
        case "object":
            return "block"
        case "boolean":
            return "`true`, `false`"
        case "number" | "integer":
            words = {
                "minimum": "≥",
                "exclusiveMinimum": ">",
                "maximum": "≤",
                "exclusiveMaximum": "<",
            }
            bounds = [f"{sign} {node[key]:,.10g}" for key, sign in words.items() if key in node]
            return f"{node['type']} {', '.join(bounds)}".strip()
    return "text"


def _rows(block: dict[str, Any], prefix: str = "", skip: tuple[str, ...] = ()) -> Iterator[str]:
    for key, node in block["properties"].items():
        if key in skip:
            continue
        default = node.get("default")
        shown = "" if default in (None, {}, []) else f"`{json.dumps(default)}`".replace('"', "")
        shown = "required" if key in block.get("required", ()) else shown
        meaning = " ".join(node.get("description", "").split())
        yield f"| `{prefix}{key}` | {_values(node)} | {shown} | {meaning} |"
        for option in node.get("anyOf", [node]):
            if "properties" in option:
                yield from _rows(option, f"{prefix}{key}.")
            elif key in ("columns", "priors", "extras") and "additionalProperties" in option:
                yield from _rows(option["additionalProperties"], f"{prefix}{key}.NAME.")


def _section(heading: str, lead: str, rows: Iterator[str]) -> str:
    head = ["| Setting | Values | Default | Meaning |", "|---|---|---|---|"]
    return "\n".join([f"## {heading}", "", lead, "", *head, *rows, ""])


def reference() -> str:
    study = schema()
    dataset, analysis = (
        study["properties"][key]["additionalProperties"] for key in ("datasets", "analyses")
    )
    kinds = {rule["if"]["properties"]["kind"]["const"]: rule["then"] for rule in analysis["allOf"]}
    common = kinds["two_groups"]
    own = tuple(key for key in common["properties"] if key not in SHARED)
    sections = [
        INTRODUCTION,
        _section("The study", "The top level.", _rows(study)),
        _section(
            "A dataset",
            "Under `datasets.NAME`; see [data files](data-files.md) and [preparing](preparing.md).",
            _rows(dataset),
        ),
        _section("Every analysis", "Under `analyses.NAME`.", _rows(common, skip=own)),
    ]
    for kind, block in kinds.items():
        alike = tuple(
            key for key in SHARED if block["properties"][key] == common["properties"][key]
        )
        lead = f"{' '.join(block['description'].split())} See [{kind}]({kind}.md)."
        sections.append(_section(f"`{kind}`", lead, _rows(block, skip=alike)))
    return "\n".join(sections)


if __name__ == "__main__":
    (ROOT / "config/config.schema.json").write_text(schema_text(), encoding="utf-8")
    (ROOT / "docs/config.md").write_text(reference(), encoding="utf-8")

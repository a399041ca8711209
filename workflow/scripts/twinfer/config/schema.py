"""The config's JSON Schema, from which editors complete and check it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema

from twinfer import kinds
from twinfer.config.base import Block
from twinfer.config.dataset import DatasetSettings
from twinfer.config.study import StudySettings


class _AsTyped(GenerateJsonSchema):
    """An editor reads `01` as a number and `no` as false, where twinfer takes both as text."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        inner = super().function_before_schema(schema)
        return {"anyOf": [inner, inner["items"]]} if inner.get("type") == "array" else inner

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        block = super().model_schema(schema)
        for name, meaning in schema["cls"].meanings().items():
            block["properties"][name]["description"] = meaning
        if "outcomes" in block["properties"]:
            block["required"] = [name for name in block["required"] if name != "outcome"]
        return block

    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False


def _inline(model: type[Block]) -> dict[str, Any]:
    root = model.model_json_schema(schema_generator=_AsTyped)
    definitions = root.pop("$defs", {})

    def resolve(node: Any) -> Any:
        if isinstance(node, list):
            return [resolve(item) for item in node]
        if not isinstance(node, dict):
            return node
        target = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        return {key: resolve(value) for key, value in (target | node).items() if key != "$ref"}

    return resolve(root)


def schema() -> dict[str, Any]:
    study = _inline(StudySettings)
    by_kind = [
        {
            "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
            "then": _inline(kinds.settings_class(kind)),
        }
        for kind in kinds.names()
    ]
    study["properties"]["datasets"]["additionalProperties"] = _inline(DatasetSettings)
    study["properties"]["analyses"]["additionalProperties"] = {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"enum": kinds.names(), "description": "The kind of analysis."}},
        "allOf": by_kind,
    }
    return {"$schema": "http://json-schema.org/draft-07/schema#", **study, "title": "twinfer study"}


def schema_text() -> str:
    return json.dumps(schema(), indent=1, ensure_ascii=False) + "\n"

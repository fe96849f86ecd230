"""The fields of requests and answers: from their schemas, and from what commands print."""

import json
import shlex
from collections import defaultdict
from typing import Any

from .common import EXAMPLE, POOLWRIGHT, PROBE, REQUIRES, Listing, answer, leaves, run

# The schemas cover what is inside these answers. Running them shows that nothing wraps them.
COMMANDS = [
    "pools",
    "history",
    "blockers",
    "cost",
    "cost autopilot",
    "cordon default-pool",
    "uncordon default-pool",
    "migrate default-pool --to spot-pool",
    "priorities show",
    "priorities lint",
    "priorities rank",
]


def listing() -> Listing:
    facts: Listing = defaultdict(set)
    for side, schemas in json.loads(run(PROBE, "schemas")).items():
        for name, schema in schemas.items():
            add_schema(facts, f"{side} {name}", schema, is_answer=side == "answer")
    for command in COMMANDS:
        facts[f"poolwright {command}"].update(answer(*shlex.split(command), "-f", EXAMPLE))

    # The calculator's JSON has no schema. It is keyed by node.
    calculator = ["compat", "autopilot-cost-calculator", "-json"]
    nodes = json.loads(run(POOLWRIGHT, *calculator, "-filename", EXAMPLE))
    for path, value in leaves(list(nodes.values())):
        if value is not None:
            facts[f"poolwright {' '.join(calculator)} {path}"].add(type(value).__name__)
    return dict(facts)


def add_schema(facts: Listing, subject: str, schema: Any, *, is_answer: bool) -> None:
    facts[subject].update(alternatives(schema))
    if not isinstance(schema, dict):
        return
    required = schema.get("required", [])
    for name, field in schema.get("properties", {}).items():
        path = f"{subject}.{name}"
        add_schema(facts, path, field, is_answer=is_answer)
        if name in required and is_answer:
            facts[path].add("present" if "null" in facts[path] else "present and not null")
        elif name in required:
            facts[subject].add(REQUIRES + name)
    # An object's default is that of its fields, and would change with each new one.
    default = schema.get("default")
    if not is_answer and isinstance(default, bool | int | float | str):
        facts[subject].add(f"default {default!r}")
    for variant in variants(schema):
        if "properties" in variant:
            add_schema(facts, f"{subject}({tag(variant)})", variant, is_answer=is_answer)


def alternatives(schema: Any) -> list[str]:
    """One text for each thing that a value may be, so that a union can grow without losing any."""
    if not isinstance(schema, dict):
        return ["any"]
    if "$ref" in schema:
        return [schema["$ref"].removeprefix("#/$defs/")]
    if "const" in schema:
        return [repr(schema["const"])]
    if "enum" in schema:
        return [repr(value) for value in schema["enum"]]
    if variants(schema):
        return [text for variant in variants(schema) for text in alternatives(variant)]
    kinds = schema.get("type", "any")
    kinds = [kinds] if isinstance(kinds, str) else kinds
    return [text for kind in kinds for text in of_kind(kind, schema)]


def of_kind(kind: str, schema: dict[str, Any]) -> list[str]:
    if kind == "array" and "prefixItems" in schema:
        items = [" or ".join(alternatives(item)) for item in schema["prefixItems"]]
        return [f"[{', '.join(items)}]"]
    if kind == "array":
        return [f"array of {item}" for item in alternatives(schema.get("items"))]
    # A map whose keys are numbers has a pattern for them.
    patterned = next(iter(schema.get("patternProperties", {}).values()), None)
    values = patterned or schema.get("additionalProperties")
    if kind == "object" and values:
        return [f"map of {value}" for value in alternatives(values)]
    return [kind]


def variants(schema: dict[str, Any]) -> list[Any]:
    return [*schema.get("oneOf", []), *schema.get("anyOf", [])]


def tag(variant: dict[str, Any]) -> str:
    """What tells a variant from the others: a constant, or else its first field's name."""
    fields = variant["properties"]
    constants = [field["const"] for field in fields.values() if "const" in field]
    return str(constants[0] if constants else min(fields))

"""The fields of requests and answers: from their schemas, and from what commands print."""

import json
import shlex
from collections import defaultdict
from dataclasses import dataclass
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
    "drain --pool default-pool",
    "optimize",
    "fleet",
]


def listing() -> Listing:
    facts: Listing = defaultdict(set)
    for side, schemas in json.loads(run(PROBE, "schemas")).items():
        # The names of types are capitalised, and are no promise. Callbacks are given a Progress.
        for name in (name for name in schemas if name[0].islower() or name == "Progress"):
            lister = Lister(facts, schemas, is_answer=side == "answer")
            lister.add(f"{side} {name}", "", schemas[name])
    for command in COMMANDS:
        facts[f"poolwright {command}"].update(answer(*shlex.split(command), "-f", EXAMPLE))

    # The calculator's JSON has no schema. It is keyed by node.
    calculator = ["compat", "autopilot-cost-calculator", "-json"]
    nodes = json.loads(run(POOLWRIGHT, *calculator, "-filename", EXAMPLE))
    for path, value in leaves(list(nodes.values())):
        if value is not None:
            facts[f"poolwright {' '.join(calculator)} {path}"].add(type(value).__name__)
    return dict(facts)


@dataclass
class Lister:
    """Gives each object a subject, by its path from the operation, with facts about its fields."""

    facts: Listing
    definitions: dict[str, Any]
    is_answer: bool

    def add(self, subject: str, field: str, schema: Any) -> None:
        path = f"{subject}.{field}" if field else subject
        for kind in self.kinds(path, schema):
            self.facts[subject].add(f"{field or 'it'}: {kind}")

    def kinds(self, path: str, schema: Any) -> list[str]:
        """One text for each thing that a value may be, so that a union can grow."""
        if not isinstance(schema, dict):
            return ["any"]
        if "$ref" in schema:
            return self.kinds(path, self.definitions[schema["$ref"].removeprefix("#/$defs/")])
        if "const" in schema:
            return [repr(schema["const"])]
        if "enum" in schema:
            return [repr(value) for value in schema["enum"]]
        self.add_fields(path, schema)
        found = []
        for variant in variants(schema):
            label = f"({tag(variant)})" if "properties" in variant else ""
            found += self.kinds(path + label, variant)
        kinds = schema.get("type", [] if found else "any")
        for kind in [kinds] if isinstance(kinds, str) else kinds:
            found += self.of_kind(path, kind, schema)
        return found

    def add_fields(self, path: str, schema: dict[str, Any]) -> None:
        for name, field in schema.get("properties", {}).items():
            self.add(path, name, field)
            facts = self.facts[path]
            if name in schema.get("required", []) and self.is_answer:
                is_nullable = f"{name}: null" in facts
                facts.add(f"{name} is present" if is_nullable else f"{name} is never null")
            elif name in schema.get("required", []):
                facts.add(REQUIRES + name)
            # An object's default is that of its fields, and would change with each new one.
            default = field.get("default") if isinstance(field, dict) else None
            if not self.is_answer and isinstance(default, bool | int | float | str):
                facts.add(f"{name} is {default!r} by default")

    def of_kind(self, path: str, kind: str, schema: dict[str, Any]) -> list[str]:
        if kind == "array" and "prefixItems" in schema:
            items = [" or ".join(self.kinds(f"{path}[]", it)) for it in schema["prefixItems"]]
            return [f"[{', '.join(items)}]"]
        if kind == "array":
            return [f"array of {item}" for item in self.kinds(f"{path}[]", schema.get("items"))]
        # A map whose keys are numbers has a pattern for them.
        patterned = next(iter(schema.get("patternProperties", {}).values()), None)
        values = patterned or schema.get("additionalProperties")
        if kind == "object" and values:
            return [f"map of {value}" for value in self.kinds(f"{path}[]", values)]
        return [kind]


def variants(schema: dict[str, Any]) -> list[Any]:
    return [*schema.get("oneOf", []), *schema.get("anyOf", [])]


def tag(variant: dict[str, Any]) -> str:
    """What tells a variant from the others: a constant, or else its first field's name."""
    fields = variant["properties"]
    constants = [field["const"] for field in fields.values() if "const" in field]
    return str(constants[0] if constants else min(fields))

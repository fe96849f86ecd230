"""Spells rustdoc's types without what callers cannot see: private paths and parameter names."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from .common import REQUIRES

STANDARD_CRATES = {"std", "core", "alloc"}


def variant_of(value: Any) -> tuple[str, Any]:
    """The name and content of a Rust enum's value, as serde writes it."""
    if isinstance(value, str):
        return value, None
    [(name, content)] = value.items()
    return name, content


@dataclass(frozen=True)
class Speller:
    paths: dict[str, Any]
    # The spelling of `Self` and of each type parameter in scope.
    generics: dict[str, str] = field(default_factory=dict)

    def within(self, generics: Any, self_type: Any = None) -> Self:
        """A speller for the inside of an item. Type parameters are known by their order."""
        names = dict(self.generics)
        for parameter in type_parameters(generics):
            names[parameter["name"]] = f"T{len(names.keys() - {'Self'})}"
        if self_type:
            names["Self"] = replace(self, generics=names).type(self_type)
        return replace(self, generics=names)

    def generic_facts(self, generics: Any) -> set[str]:
        """Type parameters with their defaults and bounds, inline or after `where` alike."""
        found = set()
        bounded = []
        for parameter in type_parameters(generics):
            bounded.append(({"generic": parameter["name"]}, parameter["kind"]["type"]["bounds"]))
            name = self.generics[parameter["name"]]
            default = parameter["kind"]["type"]["default"]
            found.add(f"{name} = {self.type(default)}" if default else REQUIRES + name)
        for predicate in generics["where_predicates"] if generics else []:
            if clause := predicate.get("bound_predicate"):
                bounded.append((clause["type"], clause["bounds"]))
        for subject, bounds in bounded:
            found.update(f"{REQUIRES}{self.type(subject)}: {self.bounds([it])}" for it in bounds)
        return found

    def function(self, function: Any) -> str:
        signature = function["sig"]
        parameters = []
        for name, kind in signature["inputs"]:
            parameters.append(("self: " if name == "self" else "") + self.type(kind))
        keyword = "async fn" if function["header"]["is_async"] else "fn"
        return f"{keyword}({', '.join(parameters)}) -> {self.type(signature['output'])}"

    def type(self, value: Any) -> str:
        if value is None:
            return "()"
        kind, inner = variant_of(value)
        match kind:
            case "primitive":
                return str(inner)
            case "generic":
                return self.generics.get(inner, str(inner))
            case "resolved_path":
                return self.path(inner)
            case "borrowed_ref":
                lifetime = "'static " if inner["lifetime"] == "'static" else ""
                mutable = "mut " if inner["is_mutable"] else ""
                return f"&{lifetime}{mutable}{self.type(inner['type'])}"
            case "tuple":
                return f"({self.types(inner)})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "dyn_trait":
                return "dyn " + " + ".join(sorted(self.path(it["trait"]) for it in inner["traits"]))
            case "qualified_path":
                return f"{self.type(inner['self_type'])}::{inner['name']}"
            case "function_pointer":
                return self.function(inner)
        raise SystemExit(f"the Rust lister does not know the type {value}")

    def types(self, values: list[Any]) -> str:
        return ", ".join(map(self.type, values))

    def name(self, item_id: int) -> str:
        """An item's name, with its crate if that is neither ours nor the standard library."""
        crate, *rest = self.paths[str(item_id)]["path"]
        if not rest:
            return str(crate)
        if crate.startswith("poolwright"):
            return str(rest[-1])
        if crate in STANDARD_CRATES:
            # The standard library has several types of these names, as we do.
            return "::".join(rest[:1] + rest[-1:]) if rest[-1] in ("Error", "Result") else rest[-1]
        return f"{crate.removesuffix('_core')}::{rest[-1]}"

    def path(self, path: Any) -> str:
        # rustdoc lists no path for a hidden type, though a visible signature may name one.
        is_listed = str(path["id"]) in self.paths
        name = self.name(path["id"]) if is_listed else str(path["path"])
        if not path["args"]:
            return name
        style, inner = variant_of(path["args"])
        if style == "parenthesized":
            return f"{name}({self.types(inner['inputs'])}) -> {self.type(inner['output'])}"
        arguments = [self.type(it["type"]) for it in inner["args"] if "type" in it]
        for constraint in inner["constraints"]:
            relation, value = variant_of(constraint["binding"])
            if relation == "equality":
                arguments.append(f"{constraint['name']} = {self.type(value['type'])}")
            else:
                arguments.append(f"{constraint['name']}: {self.bounds(value)}")
        return f"{name}<{', '.join(arguments)}>" if arguments else name

    def bounds(self, bounds: list[Any]) -> str:
        texts = []
        for bound in bounds:
            if trait := bound.get("trait_bound"):
                mark = "?" if trait["modifier"] == "maybe" else ""
                texts.append(mark + self.path(trait["trait"]))
            elif bound.get("outlives") == "'static":
                texts.append("'static")
        return " + ".join(sorted(texts))


def type_parameters(generics: Any) -> list[Any]:
    """Leaves out lifetimes, and the parameters that stand for an argument's `impl Trait`."""
    parameters = generics["params"] if generics else []
    of_types = [it for it in parameters if "type" in it["kind"]]
    return [it for it in of_types if not it["kind"]["type"]["is_synthetic"]]

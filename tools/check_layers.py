"""Fails if modules of one crate import each other in a cycle, or the core's are out of order.

At each level of a crate's tree, the modules that stand side by side must form layers. A module and
its own parent may use each other. docs/architecture.md gives the order of the core.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATES = ["core", "client", "cli", "bindings"]

# A module's path from the root of its crate, such as ("snapshot", "pod").
Module = tuple[str, ...]

COMMENT_OR_TESTS = re.compile(r"//[^\n]*|#\[cfg\(test\)\].*", re.DOTALL)
USE = re.compile(r"\buse ([^;]+);")
INNERMOST_BRACES = re.compile(r"([\w:]*)\{([^{}]*)\}")
PATH = re.compile(r"(?<![\w$:])(?:crate|super|self)(?:::\w+)+")
DEFINITION = re.compile(r"^ *(?:pub\S* (?:struct|enum|type|trait)) (\w+)|^pub\S* \w+ (\w+)", re.M)


def read_modules(source: Path) -> dict[Module, str]:
    modules = {}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        module = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
        modules[module] = COMMENT_OR_TESTS.sub("", file.read_text(encoding="utf-8"))
    return modules


def flatten(use: re.Match[str]) -> str:
    """Turns `a::{b, c::{d}}` into `a::b, a::c::d`."""

    def distribute(braces: re.Match[str]) -> str:
        return ",".join(braces[1] + name.strip() for name in braces[2].split(","))

    tree = use[1]
    while INNERMOST_BRACES.search(tree):
        tree = INNERMOST_BRACES.sub(distribute, tree)
    return tree


def imported_paths(module: Module, text: str) -> Iterator[Module]:
    for path in PATH.findall(USE.sub(flatten, text)):
        absolute = module
        for name in path.split("::"):
            if name == "crate":
                absolute = ()
            elif name == "super":
                absolute = absolute[:-1]
            elif name != "self":
                absolute += (name,)
        yield absolute


def defining_module(path: Module, definitions: dict[Module, set[str]]) -> Module:
    """The module that holds what `path` names, even if a parent re-exports it."""
    module = path
    while module not in definitions:
        module = module[:-1]
    if module == path:
        return module
    name = path[len(module)]
    below = [other for other in definitions if other[: len(module)] == module]
    holders = [other for other in below if name in definitions[other] or other[-1:] == (name,)]
    return min(holders, key=lambda holder: (len(holder), holder), default=module)


def read_uses(source: Path) -> dict[Module, set[Module]]:
    """For each module, those beside it that it or its children use."""
    modules = read_modules(source)
    definitions = {
        module: {"".join(names) for names in DEFINITION.findall(text)}
        for module, text in modules.items()
    }
    uses: dict[Module, set[Module]] = defaultdict(set)
    for module, text in modules.items():
        for path in imported_paths(module, text):
            used = defining_module(path, definitions)
            for depth, (ours, theirs) in enumerate(zip(module, used, strict=False), start=1):
                if ours != theirs:
                    uses[module[:depth]].add(used[:depth])
                    break
    return uses


def find_cycle(uses: dict[Module, set[Module]]) -> list[Module] | None:
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def documented_order() -> list[str]:
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    section = page.split("## The layers of the core")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\| (`[^|]*)", section, re.M)
    return re.findall(r"`(\w+)`", "".join(first_cells))


def order_faults(uses: dict[Module, set[Module]]) -> Iterator[str]:
    order = documented_order()
    for (name, *inner), used in sorted(uses.items()):
        if inner:
            continue
        if name not in order:
            yield f"docs/architecture.md does not list core's module {name}"
            continue
        earlier = order[: order.index(name)]
        for (other,) in sorted(used):
            if other not in earlier:
                yield f"{name} uses {other}, which is not before it in docs/architecture.md"


def main() -> int:
    uses = {crate: read_uses(ROOT / crate / "src") for crate in CRATES}
    faults = list(order_faults(uses["core"]))
    for crate in CRATES:
        if cycle := find_cycle(uses[crate]):
            steps = " -> ".join("::".join(module) for module in cycle)
            faults.append(f"the modules of {crate} form a cycle: {steps}")
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

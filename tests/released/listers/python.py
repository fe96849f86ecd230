"""The names, signatures and types of the Python package."""

import importlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType, NoneType, UnionType
from typing import (
    Any,
    Literal,
    Union,
    Unpack,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)
from unittest.mock import MagicMock

from . import manual
from .common import REQUIRES, ROOT, Listing


def listing() -> Listing:
    package = import_package()
    lister = Lister()
    lister.facts["__version__"].add(spell(package.__annotations__["__version__"]))
    for name in package.__all__:
        lister.add_export(name, getattr(package, name))
    # Callbacks are given this.
    lister.mark_as_answer(package.types.Progress)
    for name in package.types.__all__:
        lister.add_type(f"types.{name}", getattr(package.types, name))
    return dict(lister.facts)


def promised(whole: Listing) -> Listing:
    types = {subject.split(".")[1] for subject in whole if subject.startswith("types.")}
    return manual.without_types(whole, types)


def import_package() -> ModuleType:
    """Every signature is in Python source, so the native half need not be built."""
    sys.path.insert(0, str(ROOT / "python"))
    sys.modules["poolwright._native"] = MagicMock(Handle=object)
    return importlib.import_module("poolwright")


class Lister:
    def __init__(self) -> None:
        self.facts: Listing = defaultdict(set)
        # The TypedDicts that calls give back, however deep.
        self.answers: set[type] = set()

    def add_export(self, name: str, value: Any) -> None:
        if inspect.isfunction(value):
            self.add_function(name, value)
        elif inspect.isclass(value):
            self.add_class(name, value)
        else:
            self.facts[name].add(type(value).__name__)

    def add_class(self, name: str, cls: type) -> None:
        self.facts[name].add("class")
        if issubclass(cls, Exception):
            self.facts[name].update(f"is a {base.__name__}" for base in cls.__mro__[1:-2])
            self.facts[name].update(f"has {attribute}" for attribute in vars(cls("message")))
        for member, value in inspect.getmembers(cls):
            is_public = member == "__init__" or not member.startswith("_")
            if is_public and (inspect.isfunction(value) or inspect.ismethod(value)):
                self.add_function(f"{name}.{member}", value)

    def add_function(self, name: str, function: Callable[..., Any]) -> None:
        facts = self.facts[name]
        facts.add("async def" if inspect.iscoroutinefunction(function) else "def")
        if inspect.ismethod(function):
            facts.add("classmethod")
        hints = get_type_hints(function)
        self.mark_as_answer(hints["return"])
        facts.update(f"returns {it}" for it in alternatives(hints["return"]))
        if not is_nullable(hints["return"]):
            facts.add("never returns None")

        parameters = dict(inspect.signature(function).parameters)
        parameters.pop("self", None)
        for position, parameter in enumerate(parameters.values()):
            self.add_parameter(name, parameter, position, hints[parameter.name])

    def add_parameter(
        self, function: str, parameter: inspect.Parameter, position: int, hint: Any
    ) -> None:
        if parameter.kind == parameter.VAR_POSITIONAL:
            self.facts[f"{function}(*)"].update(alternatives(hint))
            return
        if parameter.kind == parameter.VAR_KEYWORD:
            self.facts[f"{function}(**)"].update(alternatives(hint))
            return
        facts = self.facts[f"{function}({parameter.name})"]
        facts.update(alternatives(hint))
        if parameter.kind != parameter.KEYWORD_ONLY:
            facts.add(f"at position {position}")
        if parameter.kind == parameter.POSITIONAL_ONLY:
            facts.add(f"{REQUIRES}to be given by position")
        if parameter.default is parameter.empty:
            self.facts[function].add(REQUIRES + parameter.name)
        elif parameter.default is not None:
            facts.add(f"default {parameter.default!r}")

    def add_type(self, name: str, value: Any) -> None:
        if not is_typeddict(value):
            self.facts[name].update(alternatives(value))
            return
        self.facts[name].add("TypedDict")
        for field, hint in get_type_hints(value).items():
            facts = self.facts[f"{name}.{field}"]
            facts.update(alternatives(hint))
            if field not in value.__required_keys__:
                continue
            if value in self.answers:
                facts.add("present" if is_nullable(hint) else "present and not None")
            else:
                self.facts[name].add(REQUIRES + field)

    def mark_as_answer(self, hint: Any) -> None:
        inner = list(get_args(hint))
        if is_typeddict(hint) and hint not in self.answers:
            self.answers.add(hint)
            inner = list(get_type_hints(hint).values())
        for part in inner:
            self.mark_as_answer(part)


def alternatives(hint: Any) -> list[str]:
    """One text for each thing that a type may be, so that a union can grow without losing any."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return [text for member in arguments for text in alternatives(member)]
    if origin is Literal:
        return [repr(value) for value in arguments]
    if origin is Unpack:
        return alternatives(arguments[0])
    if origin is not None:
        leading = "".join(f"{spell(argument)}, " for argument in arguments[:-1])
        return [f"{spell(origin)}[{leading}{last}]" for last in alternatives(arguments[-1])]
    return [spell(hint)]


def spell(hint: Any) -> str:
    if isinstance(hint, list):
        return f"[{', '.join(map(spell, hint))}]"
    if hint is NoneType:
        return "None"
    # The alias `Json` mentions itself by name.
    return str(getattr(hint, "__name__", None) or getattr(hint, "__forward_arg__", hint))


def is_nullable(hint: Any) -> bool:
    return "None" in alternatives(hint)

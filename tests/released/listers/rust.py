"""The public API of the two library crates, from rustdoc's JSON, which omits hidden items."""

import json
import re
import tomllib
from collections import defaultdict
from typing import Any

from . import manual
from .common import FOLDER, REQUIRES, ROOT, TARGET, Listing, run
from .rust_types import Speller, variant_of

CRATES = {"poolwright_core": "core", "poolwright_client": "client"}
# The other traits that a type happens to implement are no promise.
TRAITS = {"Clone", "Debug", "Default", "Display", "Error", "From", "FromStr", "PartialEq"}
TRAITS |= {"Copy", "Send", "Sync", "Serialize", "Deserialize"}


def listing() -> Listing:
    rustdoc = f"RUSTDOC={FOLDER / 'listers/rustdoc'}"
    flags = "RUSTDOCFLAGS=-Z unstable-options --output-format json"
    options = "--locked --no-deps --workspace --lib --features poolwright-core/k8s-openapi"
    run("env", rustdoc, flags, "cargo", "doc", *options.split())

    facts: Listing = defaultdict(set)
    for name, folder in CRATES.items():
        crate = rustdoc_of(name)
        Lister(crate, facts).add_item(name, crate["index"][str(crate["root"])])
        manifest = tomllib.loads((ROOT / folder / "Cargo.toml").read_text(encoding="utf-8"))
        features = (it for it in manifest["features"] if not it.startswith("_"))
        facts[name].update(f"feature {feature}" for feature in features)
    return dict(facts)


def rustdoc_of(crate: str) -> Any:
    return json.loads((TARGET / f"doc/{crate}.json").read_text(encoding="utf-8"))


def promised(whole: Listing) -> Listing:
    """What the Rust guide and the reference's examples show, the operations that any page names,
    the types that those lead to, their constructors and setters, and the codes."""
    shown = manual.words_in([ROOT / "docs/reference/rust.md", *ROOT.glob("docs/examples/*.rs")])
    for item in (item for crate in CRATES for item in rustdoc_of(crate)["index"].values()):
        shown |= manual.words(" ".join(re.findall(r"```.*?```", item["docs"] or "", re.DOTALL)))
    operations = shown | manual.all_words()

    def is_promised(subject: str, reached: set[str]) -> bool:
        *_, owner, name = ["", *re.split(r"::|\.", subject)]
        facts = whole[subject]
        if not owner[:1].isupper():
            return name in shown | reached or owner == "codes"
        is_setter = any(re.fullmatch(rf"fn\(.*\) -> {owner}", fact) for fact in facts)
        is_part = name in (operations if owner == "Cluster" else shown) or "variant" in facts
        return owner in shown | reached and (is_part or is_setter)

    kept: Listing = {}
    while True:
        reached = manual.words(" ".join(fact for facts in kept.values() for fact in facts))
        types = {word for word in reached if word[0].isupper()}
        more = {it: whole[it] for it in whole.keys() - kept.keys() if is_promised(it, types)}
        if not more:
            return kept
        kept |= more


class Lister:
    """Walks a crate from its root, so that each item is known by its public paths alone."""

    def __init__(self, crate: dict[str, Any], facts: Listing) -> None:
        self.index = crate["index"]
        self.paths = crate["paths"]
        self.facts = facts

    def items(self, ids: list[int | None]) -> list[Any]:
        """Private and hidden items have no id, or are not in the index."""
        return [self.index[str(it)] for it in ids if str(it) in self.index]

    def add_item(self, path: str, item: Any, outer: Speller | None = None) -> None:
        kind, inner = variant_of(item["inner"])
        speller = (outer or Speller(self.paths)).within(inner.get("generics"))
        facts = self.facts[path]
        facts.update(speller.generic_facts(inner.get("generics")))
        match kind:
            case "module":
                facts.add("mod")
                self.add_members(path, inner)
            case "struct":
                facts.add("struct")
                self.add_fields(path, item, inner["kind"], speller)
                self.add_impls(path, inner)
            case "enum":
                facts.add("enum")
                self.add_variants(path, item, speller)
                self.add_impls(path, inner)
            case "variant":
                facts.add("variant")
                self.add_fields(path, item, inner["kind"], speller)
            case "trait":
                self.add_trait(path, inner, speller)
            case "function":
                facts.add(speller.function(inner))
                if inner["header"]["is_const"]:
                    facts.add("const")
            case "constant" | "assoc_const" | "static" | "type_alias" | "assoc_type":
                facts.add(f"{kind} {speller.type(inner['type'])}")
            case _:
                raise SystemExit(f"{path}: the Rust lister does not know the kind {kind}")

    def add_members(self, path: str, module: Any) -> None:
        for member in self.items(module["items"]):
            use = member["inner"].get("use")
            if use is None:
                self.add_item(f"{path}::{member['name']}", member)
            elif str(use["id"]) not in self.index:
                source = Speller(self.paths).name(use["id"])
                self.facts[f"{path}::{use['name']}"].add(f"re-export of {source}")
            elif use["is_glob"]:
                self.add_members(path, self.index[str(use["id"])]["inner"]["module"])
            else:
                self.add_item(f"{path}::{use['name']}", self.index[str(use["id"])])

    def add_fields(self, path: str, owner: Any, layout: Any, speller: Speller) -> None:
        shape, inner = variant_of(layout)
        if shape == "tuple":
            ids, has_private = inner, None in inner
        elif inner:
            ids, has_private = inner["fields"], inner["has_stripped_fields"]
        else:
            ids, has_private = [], False
        fields = self.items(ids)
        for field in fields:
            spelling = speller.type(field["inner"]["struct_field"])
            self.facts[f"{path}.{field['name']}"].add(spelling)
        if not has_private and "non_exhaustive" not in owner["attrs"]:
            self.facts[path].add(f"exhaustive {shape}")
            self.facts[path].update(f"{REQUIRES}field {field['name']}" for field in fields)

    def add_variants(self, path: str, item: Any, speller: Speller) -> None:
        enum = item["inner"]["enum"]
        variants = self.items(enum["variants"])
        for variant in variants:
            self.add_item(f"{path}::{variant['name']}", variant, speller)
        if not enum["has_stripped_variants"] and "non_exhaustive" not in item["attrs"]:
            self.facts[path].add("exhaustive")
            self.facts[path].update(f"{REQUIRES}variant {it['name']}" for it in variants)

    def add_trait(self, path: str, trait: Any, speller: Speller) -> None:
        facts = self.facts[path]
        facts.add(f"trait with supertraits [{speller.bounds(trait['bounds'])}]")
        if trait["is_dyn_compatible"]:
            facts.add("dyn compatible")
        for member in self.items(trait["items"]):
            self.add_item(f"{path}::{member['name']}", member, speller)
            _, inner = variant_of(member["inner"])
            if not inner.get("has_body"):
                facts.add(REQUIRES + member["name"])
        for block in self.items(trait["implementations"]):
            implementer = block["inner"]["impl"]
            spelling = speller.within(implementer["generics"]).type(implementer["for"])
            facts.add(f"implemented for {spelling}")

    def add_impls(self, path: str, definition: Any) -> None:
        for item in self.items(definition["impls"]):
            block = item["inner"]["impl"]
            if block["blanket_impl"] or block["is_negative"]:
                continue
            speller = Speller(self.paths).within(block["generics"], block["for"])
            if block["trait"] is None:
                for member in self.items(block["items"]):
                    self.add_item(f"{path}::{member['name']}", member, speller)
            elif block["trait"]["path"].split("::")[-1] in TRAITS:
                self.facts[path].add(self.trait_impl(block, speller))

    def trait_impl(self, block: Any, speller: Speller) -> str:
        text = f"impl {speller.path(block['trait'])}"
        # The list of a type's impls also holds such as `From<Type> for String`.
        if "resolved_path" not in block["for"] or block["trait"]["path"].endswith("From"):
            text += f" for {speller.type(block['for'])}"
        for member in self.items(block["items"]):
            if associated := member["inner"].get("assoc_type"):
                text += f", {member['name']} = {speller.type(associated['type'])}"
        return text

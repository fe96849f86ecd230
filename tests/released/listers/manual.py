"""What the manual shows. A release promises those names, and is free to change the others."""

import re
from collections.abc import Iterable
from pathlib import Path

from .common import REQUIRES, ROOT, Listing

FOR_CONTRIBUTORS = {"architecture.md", "benchmarks.md", "releasing.md"}


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def code_words(markdown: str) -> set[str]:
    """The words in its blocks and spans of code."""
    return words(" ".join(re.findall(r"```.*?```|`[^`]+`", markdown, re.DOTALL)))


def words_in(paths: Iterable[Path]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        read = code_words if path.suffix == ".md" else words
        found |= read(path.read_text(encoding="utf-8"))
    return found


def all_words() -> set[str]:
    pages = [page for page in ROOT.glob("docs/**/*.md") if page.name not in FOR_CONTRIBUTORS]
    examples = [it for suffix in ("py", "mjs", "rs") for it in ROOT.glob(f"docs/**/*.{suffix}")]
    return words_in([ROOT / "README.md", *pages, *examples])


def without_types(listing: Listing, types: set[str]) -> Listing:
    """Leaves out those of `types` that the manual never names. The `json` listing guards their
    fields, under whatever name."""
    hidden = types - all_words()
    return {
        subject: {fact for fact in facts if fact.startswith(REQUIRES) or not words(fact) & hidden}
        for subject, facts in listing.items()
        if not words(subject) & hidden
    }

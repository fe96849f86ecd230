"""Fails if today's code breaks an interface of the last release. See README.md."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

from listers import cli, codes, ids, json_fields, python, rust, stored, typescript
from listers.common import FOLDER, REQUIRES, Listing

LISTERS: dict[str, Callable[[], Listing]] = {
    "rust": rust.listing,
    "python": python.listing,
    "typescript": typescript.listing,
    "cli": cli.listing,
    "json": json_fields.listing,
    "codes": codes.listing,
    "ids": ids.listing,
    "stored": stored.listing,
}

# The part of an interface that a release promises, where that is not all of it.
PROMISED: dict[str, Callable[[Listing], Listing]] = {
    "rust": rust.promised,
    "python": python.promised,
    "typescript": typescript.promised,
}


def breaks(released: Listing, today: Listing) -> list[str]:
    """A promise may be added but not removed. A requirement may be removed but not added."""
    found = []
    for subject, facts in released.items():
        if subject not in today:
            found.append(f"{subject} is gone")
            continue
        lost = sorted(fact for fact in facts - today[subject] if not fact.startswith(REQUIRES))
        added = sorted(today[subject] - facts)
        demanded = [fact for fact in added if fact.startswith(REQUIRES)]
        if lost or demanded:
            lines = [subject] + [f"- {fact}" for fact in lost] + [f"+ {fact}" for fact in added]
            found.append("\n    ".join(lines))
    return found


def read(path: Path) -> Listing:
    subjects = json.loads(path.read_text(encoding="utf-8"))
    return {subject: set(facts) for subject, facts in subjects.items()}


def write(path: Path, listing: Listing) -> None:
    """Writes one subject a line, which suits `grep` and `diff`."""
    lines = [f"{json.dumps(it)}: {json.dumps(sorted(listing[it]))}" for it in sorted(listing)]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/run released", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(LISTERS)}")
    parser.add_argument("--renew", metavar="RELEASE", help="make today's code the baseline")
    args = parser.parse_args()
    if unknown := set(args.names) - set(LISTERS):
        parser.error(f"there is no interface {min(unknown)}")

    status = 0
    for name in args.names or LISTERS:
        path = FOLDER / "baselines" / f"{name}.json"
        if args.renew:
            if name == "stored":
                stored.write_samples(args.renew)
            write(path, PROMISED.get(name, dict)(LISTERS[name]()))
            print(f"{name}: renewed")
            continue
        released = read(path)
        found = breaks(released, LISTERS[name]())
        print(f"{name}: {len(found)} of {len(released)} released subjects are broken", flush=True)
        for description in found:
            print(f"  {description}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

"""What the Node and Wasm packages export. The compiler's API is for JavaScript only."""

import json

from . import manual
from .common import FOLDER, Listing, run


def listing() -> Listing:
    subjects = json.loads(run("node", FOLDER / "listers/typescript.mjs"))
    return {subject: set(facts) for subject, facts in subjects.items()}


def promised(whole: Listing) -> Listing:
    exports = (subject.removeprefix("new ").split(".")[1].split("(")[0] for subject in whole)
    return manual.without_types(whole, {name for name in exports if name[0].isupper()})

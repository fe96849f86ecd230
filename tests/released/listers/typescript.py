"""What the Node and Wasm packages export. The compiler's API is for JavaScript only."""

import json

from .common import FOLDER, Listing, run


def listing() -> Listing:
    subjects = json.loads(run("node", FOLDER / "listers/typescript.mjs"))
    return {subject: set(facts) for subject, facts in subjects.items()}

"""The codes of findings and errors. Another test keeps their page equal to the source."""

import re

from .common import ROOT, Listing


def listing() -> Listing:
    page = (ROOT / "docs/reference/codes.md").read_text(encoding="utf-8")
    first_cells = re.findall(r"^\|([^|]*)\|", page, re.MULTILINE)
    return {code: set() for cell in first_cells for code in re.findall(r"`([^`]+)`", cell)}

"""The page, as static files in a zip."""

import json
import re
import shutil
from pathlib import Path

from . import archives, documents, licences, wasm
from .commands import run
from .release import ROOT, Release, read


def file_name(release: Release) -> str:
    return f"poolwright-page-{release.version}.zip"


def imported_packages() -> set[str]:
    sources = "".join(it.read_text(encoding="utf-8") for it in ROOT.glob("wasm/page/src/**/*.ts*"))
    imported = set(re.findall(r'from "((?:@[\w-]+/)?[\w-]+)', sources))
    return imported & set(json.loads(read("package.json"))["devDependencies"])


def build(release: Release, scratch: Path) -> None:
    wasm.compile_package_and_page(release)
    shutil.copytree(ROOT / "wasm/page/dist", scratch, dirs_exist_ok=True)
    dependencies = wasm.crates() | licences.npm_packages(imported_packages())
    documents.add(release, scratch, "docs/reference/wasm.md", dependencies)
    archives.pack(scratch, release.out / file_name(release))


def smoke(release: Release, scratch: Path) -> None:
    archives.unpack(release.built(file_name(release)), scratch)
    documents.require(scratch.iterdir(), has_dependencies=True)
    run("node", "tools/release/open-page.mjs", scratch / "index.html")

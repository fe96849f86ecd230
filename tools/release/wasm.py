"""The package poolwright-wasm."""

import gzip
import shutil
from pathlib import Path

from . import documents, licences, npm
from .commands import expect, run
from .release import EXAMPLE, ROOT, Release, ReleaseError

GZIPPED_LIMITS = {"poolwright": 2_300_000, "priorities": 400_000}
MAIN_JOB = """
import { readFileSync } from "node:fs";
const { rankPriorities } = await import("poolwright-wasm/priorities");
console.log(`${rankPriorities("10: [spot]", { groups: ["base", "spot"] }).winners} wins`);
const { Snapshot } = await import("poolwright-wasm");
const snapshot = await Snapshot.parse(readFileSync(process.argv[1]));
const plan = await snapshot.planMigration(["default-pool"], { to: ["spot-pool"] });
console.log(`${plan.moves.length} moves`);
"""


def compile_package_and_page(release: Release) -> None:
    run("bash", "wasm/build", env={"POOLWRIGHT_PROFILE": release.profile})


def crates() -> set[licences.Dependency]:
    return licences.crates_of("poolwright-wasm", "wasm32-unknown-unknown")


def build(release: Release, scratch: Path) -> None:
    compile_package_and_page(release)
    shutil.copytree(ROOT / "wasm/dist", scratch / "dist")
    documents.add(release, scratch, "docs/reference/wasm.md", crates())
    npm.pack(release, scratch, npm.manifest_to_publish("wasm/package.json"))


def smoke(release: Release, scratch: Path) -> None:
    npm.install(scratch, release.built(f"poolwright-wasm-{release.version}.tgz"))
    installed = scratch / "node_modules/poolwright-wasm"
    documents.require(installed.iterdir(), has_dependencies=True)
    output = npm.evaluate(scratch, MAIN_JOB, EXAMPLE)
    expect("spot wins", output)
    expect("18 moves", output)
    if release.is_optimized:
        for name, limit in GZIPPED_LIMITS.items():
            size = len(gzip.compress((installed / f"dist/wasm/glue/{name}_bg.wasm").read_bytes()))
            print(f"{name}.wasm is {size:,} bytes gzipped")
            if size > limit:
                raise ReleaseError(f"{name}.wasm has grown past {limit:,} bytes gzipped")

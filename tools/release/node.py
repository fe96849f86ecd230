"""The Node package, which is all JavaScript, and the package of its addon for one platform."""

import shutil
from pathlib import Path

from . import cargo, documents, licences, npm
from .commands import expect, run
from .platforms import PLATFORMS, Platform, host_platform
from .release import EXAMPLE, Release

MAIN_JOB = """
import { Snapshot } from "poolwright";
const snapshot = await Snapshot.load(process.argv[1]);
const plan = await snapshot.planMigration(["default-pool"], { to: ["spot-pool"] });
console.log(`${plan.moves.length} moves`);
"""
FAILED_IMPORT = 'await import("poolwright").catch((error) => console.log(error.message))'


def addon_name(platform: Platform) -> str:
    return f"@poolwright/{platform.name}"


def build_package(release: Release, scratch: Path) -> None:
    run("node", "node_modules/typescript/bin/tsc", "-p", "node", "--outDir", scratch / "node/dist")
    documents.add(release, scratch, "docs/reference/node.md")
    # Only here, since `npm ci` in a checkout would look for them in the registry.
    addons = {addon_name(platform): release.version for platform in PLATFORMS.values()}
    manifest = npm.manifest_to_publish("package.json")
    npm.pack(release, scratch, {**manifest, "optionalDependencies": addons})


def smoke_package(release: Release, scratch: Path) -> None:
    npm.install(scratch, release.built(f"poolwright-{release.version}.tgz"))
    documents.require((scratch / "node_modules/poolwright").iterdir(), has_dependencies=False)
    expect(f"{addon_name(host_platform())} is not installed", npm.evaluate(scratch, FAILED_IMPORT))


def build_addon(release: Release, scratch: Path) -> None:
    platform = release.platform
    shutil.copy(cargo.build_addon(release), scratch / "poolwright.node")
    crates = licences.crates_of("poolwright-node", platform.rust_target)
    documents.add(release, scratch, "node/ADDON.md", crates)
    shared = npm.manifest_to_publish("package.json")
    manifest = {
        "name": addon_name(platform),
        "description": f"poolwright's native addon for {platform.name}",
        **{key: shared[key] for key in ["version", "license", "engines"]},
        "main": "poolwright.node",
        "os": [platform.os],
        "cpu": [platform.cpu],
    }
    if platform.libc:
        manifest["libc"] = ["glibc" if platform.libc == "gnu" else "musl"]
    npm.pack(release, scratch, manifest)


def smoke_addon(release: Release, scratch: Path) -> None:
    names = ["poolwright", f"poolwright-{release.platform.name}"]
    npm.install(scratch, *[release.built(f"{name}-{release.version}.tgz") for name in names])
    installed = scratch / "node_modules" / addon_name(release.platform)
    documents.require(installed.iterdir(), has_dependencies=True)
    expect("18 moves", npm.evaluate(scratch, MAIN_JOB, EXAMPLE))

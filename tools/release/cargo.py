"""Compiling. Every native artifact uses the same settings, so the core is compiled only once."""

import json
import os
import shlex
from pathlib import Path

from .commands import run
from .platforms import OLDEST_GLIBC, Platform, host_platform
from .release import ROOT, Release


def options(release: Release) -> list[str]:
    """The options that cargo and maturin share."""
    # Without `--target`, a dev build reuses what the tests have compiled.
    is_plain = not release.is_optimized and release.platform == host_platform()
    target = [] if is_plain else ["--target", release.platform.rust_target]
    return ["--locked", "--profile", release.profile, *target]


def environment(release: Release) -> dict[str, str]:
    platform = release.platform
    target = platform.rust_target.replace("-", "_")
    if platform.is_windows:
        # So that users need not install the Visual C++ runtime.
        return {f"CARGO_TARGET_{target.upper()}_RUSTFLAGS": "-Ctarget-feature=+crt-static"}
    if platform.libc == "musl" or (platform.libc == "gnu" and release.is_optimized):
        compiler = str(zig_compiler(platform))
        return {f"CARGO_TARGET_{target.upper()}_LINKER": compiler, f"CC_{target}": compiler}
    return {}


def zig_compiler(platform: Platform) -> Path:
    """Writes a C compiler that links to an old glibc, or to musl, whatever this machine has.

    `cargo zigbuild` and `maturin --zig` each write their own, and so would not share a build.
    """
    cpu = platform.rust_target.split("-")[0]
    libc = f"gnu.{OLDEST_GLIBC}" if platform.libc == "gnu" else "musl"
    flags = shlex.join(["-fno-sanitize=all", "-target", f"{cpu}-linux-{libc}"])
    script = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / f"zig/cc-{platform.name}"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(f'#!/bin/sh\nexec cargo-zigbuild zig cc -- {flags} "$@"\n', encoding="utf-8")
    script.chmod(0o755)
    return script.resolve()


def build_program(release: Release) -> Path:
    # The whole workspace chooses the dependencies' features, as it does for the libraries.
    selection = ["--workspace", "--bin", "poolwright"]
    return build(release, "poolwright", selection, environment(release))


def build_addon(release: Release) -> Path:
    env = environment(release)
    if release.platform.libc == "musl":
        # Rust links musl statically by default, and a shared library cannot.
        env["RUSTFLAGS"] = "-Ctarget-feature=-crt-static"
    return build(release, "poolwright_node", ["--package", "poolwright-node"], env)


def build(release: Release, name: str, selection: list[str], env: dict[str, str]) -> Path:
    """Gives the program or shared library that cargo made for the target of that name."""
    as_json = "--message-format=json-render-diagnostics"
    output = run("cargo", "build", *selection, *options(release), as_json, env=env)
    messages = map(json.loads, output.splitlines())
    made = next(it for it in messages if it.get("target", {}).get("name") == name)
    files = map(Path, made["filenames"])
    return next(it for it in files if it.suffix in ("", ".exe", ".so", ".dylib", ".dll"))

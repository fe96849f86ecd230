"""The platforms for which native code is released."""

import platform
import sys
from dataclasses import dataclass

# Rust's own floor, which is also that of manylinux2014.
OLDEST_GLIBC = "2.17"


@dataclass(frozen=True)
class Platform:
    """The first three fields are in Node's words, and node/lib/addon.ts makes the same name."""

    os: str
    cpu: str
    libc: str | None
    rust_target: str

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.os, self.cpu, self.libc]))

    @property
    def is_windows(self) -> bool:
        return self.os == "win32"

    @property
    def program(self) -> str:
        return "poolwright.exe" if self.is_windows else "poolwright"

    @property
    def go_os(self) -> str:
        return "windows" if self.is_windows else self.os

    @property
    def go_arch(self) -> str:
        return "amd64" if self.cpu == "x64" else self.cpu


PLATFORMS = {
    each.name: each
    for each in [
        Platform("linux", "x64", "gnu", "x86_64-unknown-linux-gnu"),
        Platform("linux", "arm64", "gnu", "aarch64-unknown-linux-gnu"),
        Platform("linux", "x64", "musl", "x86_64-unknown-linux-musl"),
        Platform("linux", "arm64", "musl", "aarch64-unknown-linux-musl"),
        Platform("darwin", "x64", None, "x86_64-apple-darwin"),
        Platform("darwin", "arm64", None, "aarch64-apple-darwin"),
        Platform("win32", "x64", None, "x86_64-pc-windows-msvc"),
        Platform("win32", "arm64", None, "aarch64-pc-windows-msvc"),
    ]
}


def host_platform() -> Platform:
    cpu = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x64"
    libc = "gnu" if platform.libc_ver()[0] == "glibc" else "musl"
    return PLATFORMS.get(f"{sys.platform}-{cpu}") or PLATFORMS[f"linux-{cpu}-{libc}"]

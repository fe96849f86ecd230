"""The licence and the README that every artifact carries."""

import posixpath
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from . import licences
from .licences import Dependency
from .release import ROOT, Release, ReleaseError, read

DEPENDENCIES = "LICENSE-DEPENDENCIES"
RELATIVE_LINK = re.compile(r"(!?)\[([^\]\n]*)\]\((?!\w+:|#)([^)\s]+)\)")


def add(
    release: Release, folder: Path, page: str, dependencies: set[Dependency] | None = None
) -> None:
    """Puts the licences into a folder, and a page of the manual as its README."""
    shutil.copy(ROOT / "LICENSE", folder)
    (folder / "README.md").write_text(readme(release, page), encoding="utf-8")
    if dependencies:
        (folder / DEPENDENCIES).write_text(licences.text_of(dependencies), encoding="utf-8")


def readme(release: Release, page: str) -> str:
    """Relative links lead nowhere in a package, so they go to the tag, or become plain text."""

    def relink(link: re.Match[str]) -> str:
        image_mark, label, target = link.groups()
        if not release.repository:
            return label
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), target))
        view = "raw" if image_mark else "blob"
        return f"{image_mark}[{label}]({release.repository}/{view}/v{release.version}/{path})"

    return RELATIVE_LINK.sub(relink, read(page))


def require(
    files: Iterable[str | Path], *, has_dependencies: bool, readme: str = "README.md"
) -> None:
    """Fails unless the files of an artifact include its documents."""
    wanted = {"LICENSE", readme, *([DEPENDENCIES] if has_dependencies else [])}
    if missing := wanted - {Path(file).name for file in files}:
        raise ReleaseError(f"the artifact lacks {', '.join(sorted(missing))}")

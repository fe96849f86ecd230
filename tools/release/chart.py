"""The Helm chart."""

import shutil
from pathlib import Path

from . import archives, documents
from .commands import expect, run
from .release import ROOT, Release


def file_name(release: Release) -> str:
    # Helm's own choice of name is that of the npm package.
    return f"poolwright-chart-{release.version}.tgz"


def build(release: Release, scratch: Path) -> None:
    chart = shutil.copytree(ROOT / "deploy/chart", scratch / "poolwright")
    documents.add(release, chart, "docs/reference/controllers.md")
    run("helm", "package", chart, "--destination", scratch)
    shutil.move(scratch / f"poolwright-{release.version}.tgz", release.out / file_name(release))


def smoke(release: Release, scratch: Path) -> None:
    chart = release.built(file_name(release))
    documents.require(archives.names_in(chart), has_dependencies=False)
    values = "--set=image.repository=poolwright,annotator.enabled=true"
    run("helm", "lint", "--strict", values, chart)
    rendered = run("helm", "template", "--kube-version=1.34.0", values, chart)
    expect(f'image: "poolwright:{release.version}"', rendered)

"""Zip files and tarballs."""

import hashlib
import shutil
import tarfile
import zipfile
from pathlib import Path


def pack(folder: Path, archive: Path) -> None:
    """Packs what is in the folder, with no folder around it."""
    if archive.suffix == ".zip":
        shutil.make_archive(str(archive.with_suffix("")), "zip", folder)
        return
    with tarfile.open(archive, "w:gz", compresslevel=6) as tarball:
        for path in sorted(folder.iterdir()):
            tarball.add(path, path.name, filter=without_owner)


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def unpack(archive: Path, folder: Path) -> None:
    if archive.suffix == ".zip":
        shutil.unpack_archive(archive, folder)
    else:
        shutil.unpack_archive(archive, folder, filter="data")


def names_in(archive: Path) -> list[str]:
    if archive.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(archive) as zipped:
            return zipped.namelist()
    with tarfile.open(archive) as tarball:
        return tarball.getnames()


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()

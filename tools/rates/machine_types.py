"""The lines of the list of machine types. README.md describes them."""

import csv
from collections.abc import Iterator
from pathlib import Path

GCP_ARM_FAMILIES = {"a4x", "c4a", "n4a", "t2a"}
GCP_SHARED_CORE = {"e2-micro", "e2-small", "e2-medium", "f1-micro", "g1-small"}
# How many disks a Compute Engine machine of up to so many vCPUs can attach, besides its own.
N4_VOLUMES = [(8, 15), (10_000, 31)]
C4_VOLUMES = [(2, 7), (4, 15), (24, 31), (48, 63), (10_000, 127)]
AZURE_UNKNOWN_VOLUMES = 16


def rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.DictReader(file)


def gcp_volumes(name: str, vcpus: float) -> int:
    family = name.partition("-")[0]
    if name in GCP_SHARED_CORE:
        return 15
    if family[1:2] != "4":
        return 127
    # The other series of the fourth generation differ, so they get the lower of the two.
    tables = {"n4": [N4_VOLUMES], "c4": [C4_VOLUMES]}.get(family, [N4_VOLUMES, C4_VOLUMES])
    return min(next(count for most, count in table if vcpus <= most) for table in tables)


def aws_volumes(row: dict[str, str]) -> int:
    """What is left after the root disk and, where they share the limit, the later interfaces."""
    interfaces = int(row["enis"] or 1) - 1 if row["ebs_attachment_kind"] == "shared" else 0
    return max(1, int(row["ebs_attachments"]) - 1 - interfaces)


def type_lines(folder: Path) -> Iterator[str]:
    lists = ["more/aws-shapes.csv", "more/azure-shapes.csv"]
    shapes = {row["machine_type"]: row for name in lists for row in rows(folder / name)}
    for row in rows(folder / "machines.csv"):
        name, vcpus = row["machine_type"], row["vcpu"]
        gpus = [row["gpu_model"], row["gpu_count"] or "0"]
        aws_only = []
        if row["provider"] == "gcp":
            arch = "arm64" if name.partition("-")[0] in GCP_ARM_FAMILIES else "amd64"
            volumes = gcp_volumes(name, float(vcpus))
        elif row["provider"] == "aws":
            shape = shapes[name]
            arch, volumes = shape["arch"], aws_volumes(shape)
            aws_only = [
                shape[it] for it in ["max_pods", "cpu_maker", "hypervisor", "local_nvme_gb"]
            ]
        else:
            shape = shapes[name]
            arch, vcpus = shape["arch"], shape["vcpu_usable"]
            volumes = int(shape["max_data_disks"] or AZURE_UNKNOWN_VOLUMES)
        cells = [row["provider"], name, arch, vcpus, row["memory_gib"], str(volumes)]
        yield " ".join(cell or "-" for cell in [*cells, *gpus, *aws_only])

"""Gives what `optimize` prints to the real aws, gcloud, az, Terraform and Karpenter's CRD.

`tests/run recipes` runs it in a network namespace that has only loopback. The command lines have no
credentials, so each stops once it has parsed its arguments. Each check first has to refuse a fault.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

CASES = Path(__file__).parents[2] / "core/tests/cases"
BINARIES = Path(sys.argv[1])
CRD = sys.argv[2]

# Each is a dump, and then the further arguments.
REQUESTS = [
    "ceiling-cut-gke.json --describe described-gke.json",
    "ceiling-cut-gke.json --describe described-gke.json --spot",
    "gke-identity-dropped.json",
    "gke-sandbox.json",
    "gke-compute-class.json",
    "local-ssd-scratch.json",
    "local-ssd-hostpath.json",
    "idle-pool.json",
    "eks-plain.json --describe described-eks.json",
    "eks-plain.json --spot --arch arm64",
    "ebs-one-group-per-zone.json",
    "eks-ephemeral.json",
    "eks-node-role.json",
    "custom-networking.json",
    "aks-system-pool.json",
    "aks-system-pool.json --describe described-aks.json",
    "aks-bare-taint.json",
    "aks-spot.json --prices aks-spot-prices.csv",
    "nodepool-settings-dropped.json",
    "nodepool-settings-dropped.json --spot",
    "encryption-requirement.json",
    "karpenter-v1beta1.json",
    "karpenter-initialized.json",
    "auto-mode.json",
]
# The words in capitals whose form a parser checks.
FILLED_IN = {
    "MAX_NODES": "9",
    "SUBNET_ID": "/subscriptions/0/resourceGroups/g/providers/Microsoft.Network"
    "/virtualNetworks/n/subnets/s",
}
QUIET_AND_OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AZURE_CORE_CHECK_VERSION": "no",
    "AZURE_CORE_COLLECT_TELEMETRY": "no",
    "AZURE_EXTENSION_USE_DYNAMIC_INSTALL": "no",
    "CHECKPOINT_DISABLE": "1",
    "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
    "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
    "CLOUDSDK_CORE_DISABLE_PROMPTS": "true",
    "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
    "CLOUDSDK_CORE_PROJECT": "example",
}
# What each says once the arguments have passed, and it looks for credentials.
PARSED = re.compile(
    "Unable to locate credentials|do not currently have an active account|Please run 'az login'"
    "|Subscription '[0-]+' not (found|recognized)"
)

Check = Callable[[str], str | None]


def shell(command: str, home: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    environment = {"PATH": os.environ["PATH"], "HOME": home, **QUIET_AND_OFFLINE}
    return subprocess.run(
        command, shell=True, cwd=home, env=environment, input=stdin, text=True, capture_output=True
    )


def steps(emit: list[str]) -> Iterator[str]:
    for request in REQUESTS:
        command = [f"{BINARIES}/poolwright", "optimize", "-ojson", "-f", *request.split(), *emit]
        answer = json.loads(subprocess.check_output(command, cwd=CASES))
        assert answer["worth_moving"], request
        yield from answer["prepare"] + answer["create"] + answer["finish"]


def run_checks(home: str, kubeconfig: str) -> int:
    def cloud(command: str) -> str | None:
        for word, value in FILLED_IN.items():
            command = command.replace(word, value)
        done = shell(command, home)
        return None if PARSED.search(done.stderr) else done.stderr

    def terraform(resource: str) -> str | None:
        done = shell("terraform fmt -", home, resource + "\n")
        return None if done.stdout == resource + "\n" else done.stdout + done.stderr

    def kubectl(arguments: str, stdin: str = "") -> str | None:
        done = shell(f"kubectl --kubeconfig {kubeconfig} {arguments}", home, stdin)
        return done.stderr if done.returncode else None

    def karpenter(manifest: str) -> str | None:
        return kubectl("create --dry-run=server --validate=strict -f -", manifest)

    assert kubectl("create -f -", Path(CRD).read_text()) is None
    assert kubectl("wait --for condition=Established crd/nodepools.karpenter.sh") is None
    texts = sorted({*steps([]), *steps(["--emit=terraform"]), *steps(["--emit=karpenter"])})
    # How the texts of each program begin, its check, and a change that it has to refuse.
    programs: list[tuple[str, Check, tuple[str, str]]] = [
        ("aws ", cloud, ("--labels ", "--labels empty=,")),
        ("gcloud ", cloud, ("--max-pods-per-node", "--most-pods")),
        ("az ", cloud, ("=true:NoSchedule", ":NoSchedule")),
        ("resource ", terraform, (" = ", "  = ")),
        ("---", karpenter, ("operator: In", "operator: Within")),
    ]
    failures = 0
    for start, check, (right, wrong) in programs:
        own = [it.replace("NODE_CLASS", "default") for it in texts if it.startswith(start)]
        sample = next(it for it in own if right in it)
        assert check(sample.replace(right, wrong, 1)), f"{start}accepts a fault"
        refusals = [(text, refusal) for text in own if (refusal := check(text)) is not None]
        for text, refusal in refusals:
            print(f"{text}\n{refusal}", file=sys.stderr)
        print(f"{start.strip()}: {len(own) - len(refusals)} of {len(own)} accepted", flush=True)
        failures += len(refusals)
    return failures


def main() -> int:
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            [BINARIES / "shop"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as plane,
    ):
        assert plane.stdout
        return min(run_checks(home, plane.stdout.readline().strip()), 1)


if __name__ == "__main__":
    sys.exit(main())

import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
EXAMPLE = ROOT / "docs/examples/cluster.json"

os.environ["KUBECONFIG"] = "/nonexistent"
os.environ.pop("KUBERNETES_SERVICE_HOST", None)
# A shell's background job inherits an ignored SIGINT, and Python then sets no handler for it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shop():
    """Starts the example shop afresh, and gives its kubeconfig."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([TARGET / "debug/shop"], **pipes) as process:
        assert process.stdout.readline()

        def start(kind="cramped"):
            print(kind, file=process.stdin, flush=True)
            return Path(process.stdout.readline().strip())

        yield start

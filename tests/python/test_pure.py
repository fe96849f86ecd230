import json
import os
import pickle
import re
import subprocess
import sys
import threading
from datetime import timedelta

import pytest

import poolwright
from conftest import EXAMPLE, ROOT

CASES = json.loads((ROOT / "tests/cases.json").read_text(encoding="utf-8"))
# The committed answers spell options as Rust does.
IN_RUST = (ROOT / "tests/answers.json").read_text(encoding="utf-8")
IN_PYTHON = re.sub(r"`\.(\w+)\(true\)`", r"`\1=True`", IN_RUST)
ANSWERS = json.loads(re.sub(r"`\.(\w+)\((\[.*?\])\)`", r"`\1=\2`", IN_PYTHON))
REPLIES = [it["reply"] for it in ANSWERS]


@pytest.mark.parametrize(("case", "reply"), list(zip(CASES, REPLIES, strict=True)))
def test_every_case_gives_its_committed_answer(case, reply):
    receiver = poolwright.Snapshot.load(EXAMPLE) if case.get("snapshot") else poolwright
    function = getattr(receiver, case["call"])
    assert function.__doc__
    try:
        answer = function(*case.get("positional", {}).values(), **case.get("keywords", {}))
    except poolwright.PoolwrightError as error:
        assert (error.code, str(error)) == (reply["error"]["code"], reply["error"]["message"])
    else:
        assert answer == reply["answer"]


def test_a_snapshot_loads_from_a_path_text_bytes_or_dicts(tmp_path):
    text, load = EXAMPLE.read_text(), poolwright.Snapshot
    load.load(EXAMPLE).save(tmp_path / "saved.json")
    snapshots = [
        load.load(str(tmp_path / "saved.json")),
        load.parse(text),
        load.parse(text.encode("utf-16")),
        load.from_objects(json.loads(text)),
        load.from_objects(iter(json.loads(text)["items"])),
    ]
    assert all(snapshot.pools() == load.load(EXAMPLE).pools() for snapshot in snapshots)
    by_system = load.parse(text, pool_label="kubernetes.io/os").pools()["pools"]
    assert [pool["name"] for pool in by_system if pool["nodes"]] == ["linux"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: poolwright.rank_priorities(10), "text"),
        (lambda: poolwright.rank_priorities("", groups=[object()]), "groups"),
        (lambda: poolwright.rank_priorities("", group=[]), "group"),
        (lambda: poolwright.estimate_resources({"cpus": "1"}, 1), "policy.cpus"),
        (lambda: poolwright.estimate_resources({}, float("nan")), "size"),
        (lambda: poolwright.Snapshot.parse({}), "texts"),
        (lambda: poolwright.Cluster(contxt="a"), "contxt"),
    ],
)
def test_a_wrong_argument_is_a_type_error_that_names_it(call, name):
    with pytest.raises(TypeError, match=name):
        call()


def test_errors_carry_their_code_and_place_even_across_processes():
    with pytest.raises(ValueError, match="truncated") as caught:
        poolwright.Snapshot.parse(EXAMPLE.read_text()[:5000])
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.code) == (poolwright.InputError, "truncated-input")
    assert error.line > 1


def test_the_gil_is_released_while_it_waits(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Timer(0.2, lambda: pipe.write_text(EXAMPLE.read_text()))
    writer.start()
    assert len(poolwright.Snapshot.load(pipe).pools()["pools"]) == 3


def test_a_snapshot_keeps_its_options_through_pickle_and_dump():
    snapshot = poolwright.Snapshot.load(EXAMPLE, pool_label="kubernetes.io/os")
    assert "linux" in [pool["name"] for pool in snapshot.pools()["pools"]]
    for copy in [pickle.loads(pickle.dumps(snapshot)), poolwright.Snapshot.parse(snapshot.dump())]:
        assert (copy.pools(), copy.blockers()) == (snapshot.pools(), snapshot.blockers())


@pytest.mark.parametrize("timeout", [-1, timedelta(seconds=-1), True, [1]])
def test_a_bad_timeout_is_named(timeout):
    snapshot = poolwright.Snapshot.load(EXAMPLE)
    with pytest.raises(poolwright.InputError, match="timeout"):
        snapshot.plan_migration(["default-pool"], to=["spot-pool"], timeout=timeout)


def test_the_recipe_for_testing_a_bot():
    command = [sys.executable, "-B", "-m", "unittest", "test_move_to_spot"]
    run = subprocess.run(command, cwd=EXAMPLE.parent, capture_output=True, text=True)
    assert run.returncode == 0 and "Ran 3 tests" in run.stderr, run.stderr

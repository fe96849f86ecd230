import asyncio
import json
import multiprocessing
import os
import pickle
import runpy
import signal
import subprocess
import sys
import threading
from datetime import timedelta
from functools import partial

import pytest

import poolwright
from conftest import EXAMPLE

MOVE = {"pools": ["default-pool"], "to": ["spot-pool"]}


def cordoned(cluster):
    return sum(pool["cordoned"] for pool in cluster.pools()["pools"])


def test_a_migration_and_its_rollback(shop):
    cluster, events = poolwright.Cluster(kubeconfig=shop("roomy")), []
    rules = cluster.show_priorities()
    with pytest.raises(poolwright.BlockedError) as caught:
        cluster.migrate(["spot-pool"], to=["default-pool"])
    assert "emptydir-data" in {finding["code"] for finding in caught.value.findings}

    done = cluster.migrate(["default-pool"], to=["spot-pool"], soak="0", on_progress=events.append)
    assert len(done["evicted"]) == sum(event["step"] == "evicted" for event in events) == 18
    assert (cordoned(cluster), events[-1]["pods"]["moved"]) == (4, 18)
    assert cluster.rollback(done["id"], soak="0", max_unavailable="50%")["id"] == done["id"]
    assert (cordoned(cluster), cluster.show_priorities()) == (0, rules)


def test_a_single_replica_is_surged_by_default_and_one_harm_can_be_allowed(shop):
    cluster, events = poolwright.Cluster(kubeconfig=shop("roomy")), []
    with pytest.raises(poolwright.BlockedError):
        cluster.migrate(**MOVE, no_surge=True, no_downtime=True)
    done = cluster.migrate(**MOVE, soak=0, on_progress=events.append)
    assert done["surges"] == ["shop/mailer"]
    steps = [it["step"] for it in events if "shop/mailer" in it["message"]]
    assert steps.index("surged") < steps.index("evicted")

    cluster = poolwright.Cluster(kubeconfig=shop("roomy"))
    nodes = [f"gke-shop-spot-pool-b83d09c4-{suffix}" for suffix in ("c5jn", "w8lp")]
    drain = partial(cluster.drain, nodes, soak=0, deadline=timedelta(hours=1))
    with pytest.raises(poolwright.BlockedError) as caught:
        drain(allow=["emptydir-data=shop/web"])
    [error] = [it for it in caught.value.findings if it["severity"] == "error"]
    assert '`allow=["emptydir-data=shop/thumbnails"]`' in error["help"]
    assert len(drain(allow=["emptydir-data=shop/thumbnails"])["evicted"]) == 2


def test_a_plan_survives_json_and_pickle_and_is_applied_and_finished(shop):
    cluster = poolwright.Cluster(kubeconfig=shop("roomy"))
    plan = cluster.propose_migration(**MOVE, soak=0, timeout=timedelta(hours=1), ready_timeout=90.5)
    request = plan["request"]["migrate"]
    assert (request["timeout"], request["ready_timeout"]) == ("3600s", "90.5s")
    assert plan["markdown"].startswith("## migrate default-pool") and cordoned(cluster) == 0
    with pytest.raises(poolwright.InputError, match="format 2"):
        cluster.apply({**plan, "format": 2})
    done = cluster.apply(pickle.loads(pickle.dumps(json.loads(json.dumps(plan)))))
    assert len(done["evicted"]) == 18
    assert cluster.status(done["id"])["operations"][0]["outcome"] == "succeeded"
    assert cluster.finish(done["id"])["pools"] == ["default-pool"]


def test_a_proposal_is_saved_as_a_plan_and_applied(shop):
    cluster = poolwright.Cluster(kubeconfig=shop())
    plan = cluster.propose_optimization(
        pools=["default-pool"], machine_types=["e2-standard-4"], soak=0
    )
    preview = cluster.snapshot().preview_plan(plan)
    done = cluster.apply(json.loads(json.dumps(plan)))
    assert sorted(done["evicted"]) == sorted(move["pod"] for move in preview["moves"])
    assert done["evicted"] and cordoned(cluster) == 1


def test_a_rebalance_is_proposed_and_run_and_then_repeated_by_its_controller(shop):
    cluster, stop = poolwright.Cluster(kubeconfig=shop("roomy")), threading.Event()
    options = {"min_node_age": 0, "soak": 0, "max_nodes": 1, "allow": ["lands-on-spot"]}
    plan = cluster.propose_rebalance(**options)
    done = cluster.rebalance(**options)
    assert [node["name"] for node in done["nodes"]] == plan["approval"]["nodes"]
    assert done["cost"]["monthly_after"] < done["cost"]["monthly_before"]
    assert done["evicted"] and cordoned(cluster) == 1

    def stop_when_drained(event):
        if event["step"] == "drained":
            stop.set()

    settings = {**options, "cool_down": 0}
    cluster.run_controllers(rebalance=settings, stop=stop, on_progress=stop_when_drained)
    assert cordoned(cluster) == 2


def test_a_failure_says_what_was_done_in_pythons_words(shop):
    cluster = poolwright.Cluster(kubeconfig=shop())
    with pytest.raises(poolwright.IncompleteError) as caught:
        cluster.migrate(["default-pool"], to=["none"], capacity_timeout="1s", max_unavailable=2)
    error = caught.value
    assert (error.code, error.operation["evicted"]) == ("no-capacity", [])
    assert error.operation["reverted"] and cluster.history()["operations"] == []
    assert "`no_reserve=True`" in error.help


def test_every_way_of_stopping_leaves_one_operation_to_carry_on(shop):
    # With too few spot nodes the migration cannot end by itself.
    kubeconfig = shop()
    cluster, stop = poolwright.Cluster(kubeconfig=kubeconfig), threading.Event()
    stuck = {"pools": ["default-pool", "spot-pool"], "to": ["none"], "delete_emptydir_data": True}

    with pytest.raises(ZeroDivisionError):
        cluster.migrate(**stuck, on_progress=lambda _: 1 / 0)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        cluster.migrate(**stuck)
    threading.Timer(0.5, stop.set).start()
    with pytest.raises(poolwright.CancelledError):
        cluster.migrate(**stuck, stop=stop)

    async def cancel_then_undo():
        cluster = await poolwright.AsyncCluster.connect(kubeconfig=kubeconfig)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(cluster.migrate(**stuck), 0.5)
        assert len((await cluster.history())["operations"]) == 1
        await cluster.undo()

    asyncio.run(cancel_then_undo())
    assert cordoned(cluster) == 0


def test_a_cluster_made_before_a_fork_works_in_the_child(shop):
    cluster = poolwright.Cluster(kubeconfig=shop())
    cluster.pools()
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: cluster.cordon(["default-pool"]), daemon=True)
    child.start()
    child.join(60)
    assert (child.exitcode, cordoned(cluster)) == (0, 4)


def test_the_controllers_run_until_they_are_stopped(shop):
    cluster, stop = poolwright.Cluster(kubeconfig=shop()), threading.Event()
    report = cluster.run_controllers(annotator={}, on_progress=lambda _: stop.set(), stop=stop)
    assert report["annotated"] > 0


def test_the_example_shows_the_plan_and_applies_it_only_once_it_is_approved(shop):
    kubeconfig = shop("roomy")

    def run(answer):
        command = [
            sys.executable,
            EXAMPLE.with_name("move_to_spot.py"),
            "default-pool",
            "spot-pool",
        ]
        environment = {**os.environ, "KUBECONFIG": str(kubeconfig)}
        return subprocess.run(
            command, env=environment, input=answer, text=True, stdout=subprocess.PIPE
        )

    refused = run("n\n")
    assert refused.stdout.startswith("## migrate default-pool") and refused.returncode == 1
    assert cordoned(poolwright.Cluster(kubeconfig=kubeconfig)) == 0
    approved = run("y\n")
    assert "Moved 18 pods" in approved.stdout and approved.returncode == 0


def test_the_example_rolls_back_a_migration_that_fails(shop, capsys):
    class Interrupted(poolwright.Cluster):
        """Is stopped once the first pod has been evicted."""

        def apply(self, plan, on_progress):
            stop = threading.Event()
            return super().apply(
                plan, stop=stop, on_progress=lambda it: it["step"] == "evicted" and stop.set()
            )

        def rollback(self, id, **options):
            return super().rollback(id, **options, soak=0)

    cluster = Interrupted(kubeconfig=shop("roomy"))
    move = runpy.run_path(EXAMPLE.with_name("move_to_spot.py"))["move"]
    assert not move(cluster, "default-pool", "spot-pool", lambda _: True)
    assert capsys.readouterr().out.endswith("Rolled back.\n")
    assert (cordoned(cluster), cluster.history()["operations"]) == (0, [])

"""Tests move_to_spot.py with no cluster: a saved snapshot plans, and a mock takes the writes.

Usage: python -m unittest test_move_to_spot
"""

import unittest
from pathlib import Path
from unittest.mock import ANY, create_autospec

from move_to_spot import move

import poolwright

SNAPSHOT = poolwright.Snapshot.load(Path(__file__).with_name("cluster.json"))


class MoveTest(unittest.TestCase):
    def setUp(self) -> None:
        # The mock has the real signatures, so a misspelt method or option fails the test.
        self.cluster = create_autospec(poolwright.Cluster, instance=True)
        self.cluster.snapshot.return_value = SNAPSHOT

    def test_an_unsafe_move_is_never_proposed(self) -> None:
        self.assertFalse(move(self.cluster, "spot-pool", "default-pool", lambda _: True))
        self.cluster.propose_migration.assert_not_called()

    def test_only_an_approved_plan_is_applied(self) -> None:
        self.assertFalse(move(self.cluster, "default-pool", "spot-pool", lambda _: False))
        self.assertTrue(move(self.cluster, "default-pool", "spot-pool", lambda _: True))
        plan = self.cluster.propose_migration.return_value
        self.cluster.apply.assert_called_once_with(plan, on_progress=ANY)

    def test_a_failure_is_rolled_back(self) -> None:
        self.cluster.apply.side_effect = poolwright.IncompleteError(
            "a replacement keeps crashing",
            code="replacement-unhealthy",
            operation={
                "id": "1a2b",
                "phase": "soak",
                "cordoned": ["a"],
                "evicted": ["shop/web-0"],
                "reverted": False,
                "is_drain": False,
            },
        )
        self.assertFalse(move(self.cluster, "default-pool", "spot-pool", lambda _: True))
        self.cluster.rollback.assert_called_once_with("1a2b", on_progress=ANY)

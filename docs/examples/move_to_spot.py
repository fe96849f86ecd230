"""Moves a pool's work to a cheaper one: plan, show, approve, apply, and roll back on failure.

Usage: python move_to_spot.py FROM TO
"""

import sys
from collections.abc import Callable

import poolwright
from poolwright.types import Progress


def objection(snapshot: poolwright.Snapshot, source: str, target: str) -> str | None:
    """Why the move is not worth proposing, if it is not."""
    preview = snapshot.plan_migration([source], to=[target])
    errors = [it["message"] for it in preview["findings"] if it["severity"] == "error"]
    if errors:
        return "; ".join(errors)
    before, after = preview["cost"]["monthly_before"], preview["cost"]["monthly_after"]
    if before is None or after is None or after >= before:
        return "it is not known to save anything"
    return None


def show(event: Progress) -> None:
    print(event["message"])


def move(
    cluster: poolwright.Cluster, source: str, target: str, approve: Callable[[str], bool]
) -> bool:
    """Says whether the pods were moved. `approve` is given the plan, in Markdown."""
    if reason := objection(cluster.snapshot(), source, target):
        print(f"Not moving: {reason}.")
        return False

    plan = cluster.propose_migration([source], to=[target], timeout=20 * 60)
    if not approve(plan["markdown"]):
        print("Not moving: the plan was turned down.")
        return False

    try:
        # This refuses, and writes nothing, if the plan would now do more harm than was approved.
        done = cluster.apply(plan, on_progress=show)
    except poolwright.PoolwrightError as error:
        print(f"Failed: {error}")
        if error.operation and not error.operation["reverted"]:
            cluster.rollback(error.operation["id"], on_progress=show)
            print("Rolled back.")
        return False
    print(f"Moved {len(done['evicted'])} pods. To go back, roll back {done['id']}.")
    return True


def main(source: str, target: str) -> int:
    cluster = poolwright.Cluster()

    def ask(plan: str) -> bool:
        print(f"{plan}\nApply this to {cluster.server}? [y/N] ", end="", flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return 0 if move(cluster, source, target, ask) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)

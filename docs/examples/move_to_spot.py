"""Moves a pool's work to another, if the plan is clean and saves money.

Usage: python move_to_spot.py FROM TO
"""

import sys

import poolwright


def main(source: str, target: str) -> str:
    cluster = poolwright.Cluster()
    plan = cluster.migrate([source], to=[target], surge=True, dry_run=True)
    errors = [it["message"] for it in plan["findings"] if it["severity"] == "error"]
    if errors:
        return "Not moving: " + "; ".join(errors)
    saving = plan["cost"]["monthly_before"] - plan["cost"]["monthly_after"]
    if not plan["cost"]["difference_known"] or saving <= 0:
        return "Not moving: it is not known to save anything."

    done = cluster.migrate(
        [source],
        to=[target],
        surge=True,
        timeout="20m",
        on_failure="rollback",
        on_progress=lambda event: print(event["message"]),
    )
    return f"Moved {len(done['evicted'])} pods, to save ${saving:,.0f} a month."


if __name__ == "__main__":
    print(main(*sys.argv[1:]))

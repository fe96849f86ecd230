"""Prices one node for each row of a price list, and says how far off the built-in card is."""

import argparse
import json
import subprocess
from pathlib import Path

from fit import PRICE_LISTS
from machine_types import rows as read_rows

COLUMNS = {"on-demand": "on_demand_usd_hour", "spot": "spot_usd_hour"}


def priced(rows: list[dict[str, str]], market: str, program: str) -> list[float | None]:
    def node(number: int, row: dict[str, str]) -> object:
        labels = {
            "node.kubernetes.io/instance-type": row["machine_type"],
            "topology.kubernetes.io/region": row["region"],
            "karpenter.sh/capacity-type": market,
        }
        return {"kind": "Node", "metadata": {"name": f"{number:07}", "labels": labels}}

    nodes = json.dumps([node(*pair) for pair in enumerate(rows)])
    report = subprocess.check_output([program, "cost", "-ojson", "-f-"], input=nodes, text=True)
    return [node["hourly"] for node in json.loads(report)["nodes"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the price lists, as README.md describes them")
    parser.add_argument("--program", default="poolwright")
    arguments = parser.parse_args()
    # A later list corrects an earlier one, as it does when the card is fitted.
    lists = (row for name in PRICE_LISTS for row in read_rows(arguments.folder / name))
    everything = {(row["region"], row["machine_type"]): row for row in lists}.values()

    print("| Provider | Market | Listed prices | Priced | Within 1% | Largest error |")
    print("|---|---|---|---|---|---|")
    for provider in sorted({row["provider"] for row in everything}):
        for market, column in COLUMNS.items():
            rows = [row for row in everything if row["provider"] == provider and row[column]]
            if not rows:
                continue
            pairs = zip(priced(rows, market, arguments.program), rows, strict=True)
            errors = [abs(ours / float(row[column]) - 1) for ours, row in pairs if ours]
            shares = [len(errors) / len(rows), sum(e <= 0.01 for e in errors) / len(rows)]
            figures = " | ".join(f"{share:.1%}" for share in [*shares, max(errors, default=0)])
            print(f"| {provider} | {market} | {len(rows):,} | {figures} |")


if __name__ == "__main__":
    main()

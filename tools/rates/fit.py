"""Fits the built-in rate card to lists of published prices. README.md describes both."""

import argparse
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from machine_types import rows, type_lines

CORE = Path(__file__).resolve().parents[2] / "core/src"
HEADING = "# Written by tools/rates/fit.py, whose README gives the layout and credits the sources."

# When each table's source was published. Change these with the lists.
DATES = {
    "aws": "2025-04-04",
    "aws-us-east-1": "2026-08-06",
    "aws-spot": "2026-08-11",
    "azure": "2026-06-18",
    "azure-retail": "2026-08-22",
    "gcp": "2026-07-30",
    "gcp-catalog": "2026-04-30",
}
# These regions' prices come from a later source than the rest of their provider's.
LATER_TABLES = {"us-east-1": "aws-us-east-1"} | dict.fromkeys(
    ["belgiumcentral", "francecentral", "northeurope", "swedencentral", "westeurope"],
    "azure-retail",
)
# A later list wins.
PRICE_LISTS = ["machine-prices.csv", "more/aws-prices.csv", "more/azure-prices.csv"]
# A listed price that its series misses by more than this gets a rate of its own.
TOLERANCE = 0.005
# The share of a core that Compute Engine bills for its shared-core types.
SHARED_CORES = {"e2-micro": 0.25, "e2-small": 0.5, "e2-medium": 1.0}
# Types that are billed at the unit rates of another family than their name starts with.
FAMILIES = {"a3-megagpu-8g": "a3-mega", "m4-ultramem-224": "m4-ultramem-224"}
# These families pay the common rate for built-in local SSD, which comes in whole disks.
COMMON_SSD_FAMILIES = {"a2", "a3", "a3-mega", "c3", "c3d"}
SSD_DISK_GIB = 375
SSD_GIB_HOURLY_IN_US_CENTRAL1 = 0.08 / 730


@dataclass(frozen=True)
class Price:
    """Dollars an hour. None is unknown."""

    on_demand: float | None
    spot: float | None = None


@dataclass(frozen=True)
class Machine:
    """A machine type and its listed price in each region."""

    provider: str
    name: str
    vcpus: float
    memory_gib: float
    gpu: str
    gpus: float
    prices: dict[str, Price]


# Prices by table, then item, then region.
Tables = defaultdict[str, defaultdict[str, dict[str, Price]]]


def price_of(row: dict[str, str]) -> Price:
    on_demand, spot = row["on_demand_usd_hour"], row["spot_usd_hour"]
    return Price(float(on_demand) if on_demand else None, float(spot) if spot else None)


def read_machines(folder: Path) -> list[Machine]:
    """The machine types that have a listed price."""
    prices: defaultdict[str, dict[str, Price]] = defaultdict(dict)
    for name in PRICE_LISTS:
        for row in rows(folder / name):
            prices[row["machine_type"]][row["region"]] = price_of(row)
    return [
        Machine(
            row["provider"],
            row["machine_type"].lower(),
            float(row["vcpu"]),
            float(row["memory_gib"]),
            row["gpu_model"],
            float(row["gpu_count"] or 0),
            prices[row["machine_type"]],
        )
        for row in rows(folder / "machines.csv")
        if row["machine_type"] in prices
    ]


def read_catalog(folder: Path) -> defaultdict[str, dict[str, Price]]:
    """Google's unit rates, by item and region."""
    rates: defaultdict[str, dict[str, Price]] = defaultdict(dict)
    for row in rows(folder / "gce-unit-prices.csv"):
        kind = "" if row["kind"] == "predefined" else f"-{row['kind']}"
        rates[f"family/{row['family']}{kind}/{row['resource']}"][row["region"]] = price_of(row)
    for row in rows(folder / "gpu-prices.csv"):
        rates[f"gpu/{row['gpu_model']}"][row["region"]] = price_of(row)
    for row in rows(folder / "autopilot-prices.csv"):
        regions = rates[f"autopilot/{row['class']}/{row['resource']}"]
        known, rate = regions.get(row["region"], Price(None)), float(row["usd_per_hour_per_unit"])
        is_spot = row["spot"] == "true"
        regions[row["region"]] = (
            Price(known.on_demand, rate) if is_spot else Price(rate, known.spot)
        )
    return rates


def series_of(machine: Machine) -> str:
    """The name without its size: types of one series differ in price by a constant factor."""
    if machine.provider == "aws":
        return machine.name.partition(".")[0]
    if machine.provider == "azure":
        return re.sub(r"^standard_([a-z]+)\d+(-\d+)?", r"\1", machine.name)
    return re.sub(r"-\d+g?(?=-|$)", "", machine.name)


def table_of(machine: Machine, region: str) -> str:
    return LATER_TABLES.get(region, machine.provider)


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def unit_rates(series: list[Machine], sizes: dict[str, float]) -> dict[str, Price]:
    """The median price of one unit of size in each region."""

    def median(listed: list[tuple[float | None, float]], digits: int) -> float | None:
        rates = [price / size for price, size in listed if price]
        return rounded(statistics.median_low(rates), digits) if rates else None

    rates = {}
    for region in {region for machine in series for region in machine.prices}:
        listed = [(m.prices[region], sizes[m.name]) for m in series if region in m.prices]
        rates[region] = Price(
            median([(price.on_demand, size) for price, size in listed], 6),
            median([(price.spot, size) for price, size in listed], 4),
        )
    return rates


def size_of(machine: Machine, rates: dict[str, Price]) -> float:
    """The vCPU count, unless the type is priced as another number of its series' units."""
    ratios = [
        price.on_demand / rate
        for region, price in machine.prices.items()
        if price.on_demand and (rate := rates[region].on_demand)
    ]
    size = statistics.median_low(ratios or [machine.vcpus])
    return machine.vcpus if abs(size / machine.vcpus - 1) < 0.0005 else rounded(size, 5)


def correction(listed: float | None, rate: float | None, size: float) -> float | None:
    """The listed price, if the series' rate misses it."""
    if listed and rate and abs(rate * size / listed - 1) <= TOLERANCE:
        return None
    return listed


def fit_series(name: str, series: list[Machine], tables: Tables) -> dict[str, float]:
    """Adds the series' rates and their corrections. Gives each type's size."""
    first_guess = unit_rates(series, {machine.name: machine.vcpus for machine in series})
    sizes = {machine.name: size_of(machine, first_guess) for machine in series}
    rates = unit_rates(series, sizes)
    for machine in series:
        size, misses = sizes[machine.name], 0
        for region, listed in machine.prices.items():
            table, rate = tables[table_of(machine, region)], rates[region]
            table[f"series/{name}"][region] = rate
            own = Price(
                correction(listed.on_demand, rate.on_demand, size),
                correction(listed.spot, rate.spot, size),
            )
            if own != Price(None):
                table[f"machine/{machine.name}"][region] = own
            misses += correction(listed.on_demand, rate.on_demand, size) is not None
        if misses * 2 >= len(machine.prices):
            # The series says little about this type, so it is priced only where it is listed.
            sizes[machine.name] = 0
            for region, listed in machine.prices.items():
                tables[table_of(machine, region)][f"machine/{machine.name}"][region] = listed
    return sizes


def move_aws_spot(machine: Machine, tables: Tables) -> None:
    """AWS's spot prices follow no rule, so each gets a rate of its own, and none is inferred."""
    for region, listed in machine.prices.items():
        if listed.spot:
            tables["aws-spot"][f"machine/{machine.name}"][region] = Price(None, listed.spot)
        machine.prices[region] = Price(listed.on_demand)


def billed_parts(machine: Machine, catalog: defaultdict[str, dict[str, Price]]) -> str:
    """`FAMILY VCPUS SSD_GIB` if Google's unit rates add up to the listed price."""
    family = FAMILIES.get(machine.name, machine.name.partition("-")[0])
    vcpus = SHARED_CORES.get(machine.name, machine.vcpus)
    if family == "m2":
        # Billed as M1 plus a premium, which only a price file from the catalog holds.
        return f"m2 {vcpus:g} 0"
    parts = {f"family/{family}/vcpu": vcpus, f"family/{family}/memory_gib": machine.memory_gib}
    if machine.gpu:
        parts[f"gpu/{machine.gpu}"] = machine.gpus
    for region in sorted(machine.prices, key=lambda region: region != "us-central1"):
        rates = [catalog.get(item, {}).get(region, Price(None)).on_demand for item in parts]
        listed = machine.prices[region].on_demand
        if not listed or not all(rates):
            continue
        rest = listed - sum((rate or 0) * n for rate, n in zip(rates, parts.values(), strict=True))
        disks = 0
        if family in COMMON_SSD_FAMILIES and region == "us-central1":
            disk = SSD_DISK_GIB * SSD_GIB_HOURLY_IN_US_CENTRAL1
            disks = max(0, round(rest / disk))
            rest -= disks * disk
        if abs(rest / listed) <= TOLERANCE:
            return f"{family} {vcpus:g} {disks * SSD_DISK_GIB}"
        break
    return ""


def cell(price: Price | None) -> str:
    def figure(rate: float | None) -> str:
        return f"{rounded(rate, 7):.10f}".rstrip("0").strip("0").rstrip(".") if rate else "-"

    price = price or Price(None)
    return figure(price.on_demand) + (f"/{figure(price.spot)}" if price.spot else "")


def card_lines(folder: Path) -> Iterator[str]:
    catalog = read_catalog(folder)
    tables: Tables = defaultdict(lambda: defaultdict(dict))
    by_series: defaultdict[tuple[str, str], list[Machine]] = defaultdict(list)
    for machine in read_machines(folder):
        by_series[machine.provider, series_of(machine)].append(machine)
        if machine.provider == "aws":
            move_aws_spot(machine, tables)

    for (provider, name), series in sorted(by_series.items()):
        sizes = fit_series(name, series, tables)
        yield f"series {name}"
        for machine in sorted(series, key=lambda machine: (machine.vcpus, machine.name)):
            parts = billed_parts(machine, catalog) if provider == "gcp" else ""
            yield f"type {machine.name} {sizes[machine.name]:g} {parts}".rstrip()
            unlisted = {region for other in series for region in other.prices} - {*machine.prices}
            if unlisted:
                yield f"unlisted {' '.join(sorted(unlisted))}"

    # Predefined types are priced by their series, so only custom types need unit rates.
    for item, regions in catalog.items():
        if not item.startswith("family/") or "-custom" in item:
            tables["gcp-catalog"][item] = regions
    for table, items in sorted(tables.items()):
        columns = sorted({region for regions in items.values() for region in regions})
        provider = "-" if table == "gcp-catalog" else table.partition("-")[0]
        yield f"table {DATES[table]} {provider} {' '.join(columns)}"
        for item, regions in sorted(items.items()):
            cells = " ".join(cell(regions.get(region)) for region in columns)
            yield f"rate {item} {cells.rstrip(' -')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the price lists")
    parser.add_argument("--core", type=Path, default=CORE, help="the core's source folder")
    arguments = parser.parse_args()
    try:
        files = {
            "cost/card.txt": [*card_lines(arguments.folder)],
            "machine_types/types.txt": [*type_lines(arguments.folder)],
        }
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read the price lists: {error}")
    except KeyError as error:
        sys.exit(f"a price list lacks the column {error}; see tools/rates/README.md")
    for name, lines in files.items():
        (arguments.core / name).write_text("\n".join([HEADING, *lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()

"""The commands and flags, from the program's own help."""

import re
import subprocess
from collections import defaultdict

from .common import POOLWRIGHT, REQUIRES, Listing, run

# Help does not show these, so each is tried.
HIDDEN = [
    "resize --minClusterSize 2",
    "resize estimate --containers 2",
    "compat pod_nanny -minClusterSize 2",
    "compat autopilot-cost-calculator -f x",
    "compat k8s-nodepool-cordon -v 2 -vmodule x -stderrthreshold x -log_backtrace_at x",
    "compat k8s-nodepool-cordon -log_dir x -log_file x -log_file_max_size 1",
    "compat k8s-nodepool-cordon -logtostderr -alsologtostderr -add_dir_header -one_output",
    "compat k8s-nodepool-cordon -skip_headers -skip_log_headers",
]
FLAG = re.compile(r"(?:(?P<short>-\w), )?(?P<long>--[\w-]+)(?: (?P<value><\S+>))?")
ENTRY_START = re.compile(r"^(?:  \S| {6}--)")


def listing() -> Listing:
    facts: Listing = defaultdict(set)
    add_command(facts, [])
    for line in HIDDEN:
        if is_accepted(line.split()):
            facts[f"poolwright {line}"].add("accepted")
    return dict(facts)


def is_accepted(words: list[str]) -> bool:
    """Arguments are checked in order, so a last -h succeeds only if the others do. Nothing runs."""
    return subprocess.run([POOLWRIGHT, *words, "-h"], capture_output=True).returncode == 0


def add_command(facts: Listing, words: list[str]) -> None:
    subject = " ".join(["poolwright", *words])
    page = run(POOLWRIGHT, *words, "-h")
    usage = page.split("Usage: ")[1].splitlines()[0]
    facts[subject].update(REQUIRES + flag for flag in re.findall(r"--[\w-]+", usage))
    if "<COMMAND>" in usage:
        facts[subject].add(f"{REQUIRES}a subcommand")

    position = 0
    for heading, entry in entries(page):
        name = entry.split()[0]
        if flag := FLAG.match(entry):
            facts[subject].add(flag["long"])
            # A global flag is the same everywhere, so it is described once.
            if heading != "Global options:" or not words:
                facts[f"{subject} {flag['long']}"].update(flag_facts(flag, entry, words))
        elif heading == "Arguments:":
            position += 1
            facts[f"{subject} argument {position}"].update(value_facts(entry))
            if name.endswith("..."):
                facts[f"{subject} argument {position}"].add("repeats")
            if name.startswith("<"):
                facts[subject].add(f"{REQUIRES}argument {position}")
        elif (heading == "Commands:" or not words) and name != "help":
            add_command(facts, [*words, name])


def entries(page: str) -> list[tuple[str, str]]:
    """Each command, argument and flag on a page of help, on one line, with its heading."""
    found: list[tuple[str, list[str]]] = []
    heading = ""
    for line in page.splitlines():
        if ENTRY_START.match(line):
            found.append((heading, line.split()))
        elif line.startswith(" ") and found:
            found[-1][1].extend(line.split())
        elif line:
            heading = line
    return [(heading, " ".join(words)) for heading, words in found]


def flag_facts(flag: re.Match[str], entry: str, command: list[str]) -> set[str]:
    facts = value_facts(entry)
    facts.add("takes a value" if flag["value"] else "takes no value")
    if flag["short"]:
        facts.add(f"short {flag['short']}")
    once = [flag["long"]]
    if flag["value"]:
        once.append(next(iter(choices(entry)), "2"))
    if flag["long"] not in ("--help", "--version") and is_accepted(command + once + once):
        facts.add("repeats")
    return facts


def value_facts(entry: str) -> set[str]:
    facts = {f"value {choice}" for choice in choices(entry)}
    facts.update(f"env {name}" for name in re.findall(r"\[env: (\w+)", entry))
    # A default of several words is prose, which may be reworded.
    facts.update(f"default {value}" for value in re.findall(r"\[default: (\S+)\]", entry))
    return facts


def choices(entry: str) -> list[str]:
    found = re.search(r"\[possible values: ([^]]+)\]", entry)
    return found[1].split(", ") if found else []

"""The id of each operation. A run that is cut short finds its own records by that id."""

from . import cluster
from .common import Listing

# A record holds only the start of so long a command, but the id comes from all of it.
LONG_PATTERN = "x" * 300

# A plan has the id that the operation would have.
PLANNED = [
    "cordon old",
    "cordon old old",
    "cordon old spare",
    "cordon spare old",
    "compat k8s-nodepool-cordon -cordon-np old -priority-value 40",
    "cordon old --prioritize new",
    "cordon old --prioritize new --force",
    "cordon old --prioritize new --priority 100",
    "cordon old --prioritize new --priority 40",
    "cordon old --prioritize new --priority=-5",
    "cordon old --prioritize new --prioritize spare",
    "cordon old --prioritize spare,new",
    "uncordon old",
    "uncordon spare old",
    "migrate old --to new",
    "migrate old --to new --priority 100",
    "migrate old --to new --priority 40",
    "migrate old --to new --surge --force --skip-blocked --delete-emptydir-data --timeout 1m",
    "migrate spare old --to new",
    "migrate old --to spare --to new",
    "priorities add new",
    "priorities add new --priority 100",
    "priorities add new --priority 40",
    "priorities add new new",
    "priorities add new spare",
    "priorities add spare new",
    "priorities add --pattern 'a é' --pattern \"it's\"",
    "priorities add new --pattern '.*x.*' --priority 7",
    f"priorities add --pattern {LONG_PATTERN}",
    "priorities remove old",
    "priorities remove old --priority 10",
    "priorities remove --pattern '.*old.*'",
    "compat k8s-nodepool-cordon -cordon-np old",
    "compat k8s-nodepool-cordon -prioritize-np new",
    "compat k8s-nodepool-cordon -cordon-np old -prioritize-np new,spare -priority-value 40",
]

# These run in order, since a taint has an id only once it is written, and an id depends on what
# came before: an operation is carried on, unless another has reversed it.
APPLIED = [
    "node taint old-0 c=1:NoSchedule",
    "node taint old-0 c=1:NoSchedule --overwrite",
    "node taint old-0 c-",
    "node taint old-0 c=1:NoSchedule",
    "node taint old-1 new-0 e:NoExecute d=1:PreferNoSchedule",
    "node taint old-0 a=2:NoExecute --replace-by-key",
    "node taint old-0 b:NoExecute-",
    "node taint --pool spare --pool new f:NoSchedule",
    "node taint -l 'cloud.google.com/gke-nodepool in (new, old)' g:NoSchedule",
    "cordon old",
    "cordon old",
    "uncordon old",
    "cordon old",
    "priorities add new",
    "priorities remove new",
    "priorities add new",
]


def listing() -> Listing:
    facts = {}
    with cluster.start() as server:
        server.reset([*cluster.nodes(), cluster.config_map({"priorities": "10:\n- .*old.*\n"})])
        for line in PLANNED:
            facts[line] = {server.poolwright(f"{line} --dry-run")["id"]}
        for step, line in enumerate(APPLIED, start=1):
            facts[f"step {step:02}: {line}"] = {server.poolwright(line)["id"]}
    return facts

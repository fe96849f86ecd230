"""Preview, move and undo work between Kubernetes node pools.

The functions here need no cluster. A `Snapshot` answers questions about a saved one, and a
`Cluster` or an `AsyncCluster` reads and changes a live one. Answers are plain dicts, whose
types are in `poolwright.types`.
"""

from . import _functions, _native, types
from ._errors import (
    ArgumentError,
    BlockedError,
    CancelledError,
    ClusterError,
    IncompleteError,
    InputError,
    PoolwrightError,
)
from ._functions import *  # noqa: F403
from ._handles import AsyncCluster, Cluster, Snapshot

__version__: str = _native.VERSION
__all__ = [
    "ArgumentError",
    "AsyncCluster",
    "BlockedError",
    "CancelledError",
    "Cluster",
    "ClusterError",
    "IncompleteError",
    "InputError",
    "PoolwrightError",
    "Snapshot",
    "types",
]
__all__ += _functions.__all__

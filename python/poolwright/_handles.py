"""Snapshots and clusters: how each is made. Their operations are generated."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Self, Unpack

from . import _calls, _native
from ._async_methods import AsyncClusterMethods
from ._cluster_methods import ClusterMethods
from ._snapshot_methods import SnapshotMethods
from .types import ConnectOptions, Scope, SnapshotOptions


class Snapshot(SnapshotMethods):
    """A cluster at one moment. It is parsed once, and can be asked any number of questions."""

    __slots__ = ()

    def __init__(self) -> None:
        raise TypeError("use Snapshot.load, .parse or .from_objects, or Cluster.snapshot")

    @classmethod
    def _holding(cls, handle: _native.Handle) -> Self:
        snapshot = object.__new__(cls)
        snapshot._handle = handle
        return snapshot

    @classmethod
    def load(cls, *paths: str | PathLike[str], **options: Unpack[SnapshotOptions]) -> Self:
        """Reads files that `poolwright snapshot` or `kubectl get -o json|yaml` wrote."""
        return cls._holding(_calls.run(None, "load", {"paths": paths, **options}))

    @classmethod
    def parse(cls, *texts: str | bytes, **options: Unpack[SnapshotOptions]) -> Self:
        """Reads the text of such files."""
        if not all(isinstance(text, str | bytes) for text in texts):
            raise _calls.wrong("texts", "each must be a str or bytes; see Snapshot.from_objects")
        sources = [it.encode(errors="replace") if isinstance(it, str) else it for it in texts]
        return cls._holding(_calls.run(None, "parse", options, sources=sources))

    @classmethod
    def from_objects(
        cls,
        objects: Mapping[str, object] | Iterable[Mapping[str, object]],
        **options: Unpack[SnapshotOptions],
    ) -> Self:
        """Reads Kubernetes objects, or lists of them, as dicts with the keys that JSON has."""
        if isinstance(objects, str | bytes):
            raise _calls.wrong("objects", "they must be dicts; see Snapshot.parse")
        return cls.parse(_calls.to_json("objects", objects), **options)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it to a file, as a Kubernetes `List` with no secrets in it."""
        _calls.run(self._handle, "save", {"path": path})


class Cluster(ClusterMethods):
    """A live cluster. Calls release the GIL, and Ctrl-C stops them."""

    __slots__ = ()

    def __init__(self, **options: Unpack[ConnectOptions]) -> None:
        """Finds credentials as kubectl does. The server is not contacted yet."""
        self._handle = _calls.run(None, "connect", options)

    def snapshot(self, *, scope: Scope = "everything") -> Snapshot:
        """Reads the cluster, or as much of it as `scope` says."""
        return Snapshot._holding(_calls.run(self._handle, "snapshot", {"scope": scope}))


class AsyncCluster(AsyncClusterMethods):
    """A live cluster, for asyncio. Cancelling a task stops its operation."""

    __slots__ = ()

    def __init__(self, **options: Unpack[ConnectOptions]) -> None:
        """Finds credentials as kubectl does. `connect` does so without blocking the loop."""
        self._handle = _calls.run(None, "connect", options)

    @classmethod
    async def connect(cls, **options: Unpack[ConnectOptions]) -> Self:
        """As the constructor, for a kubeconfig whose credential plugin takes its time."""
        cluster = object.__new__(cls)
        cluster._handle = await _calls.run_async(None, "connect", options)
        return cluster

    async def snapshot(self, *, scope: Scope = "everything") -> Snapshot:
        """Reads the cluster, or as much of it as `scope` says."""
        return Snapshot._holding(await _calls.run_async(self._handle, "snapshot", {"scope": scope}))

"""Snapshots and clusters: how each is made. Their operations are generated."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Self, Unpack

from . import _calls, _native, _official_client
from ._async_methods import AsyncClusterMethods
from ._cluster_methods import ClusterMethods
from ._snapshot_methods import SnapshotMethods
from .types import ConnectOptions, KubernetesModel, PrometheusOptions, Scope, SnapshotOptions

_Object = Mapping[str, object] | KubernetesModel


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
        objects: _Object | Iterable[_Object] | Iterable[Iterable[_Object]],
        **options: Unpack[SnapshotOptions],
    ) -> Self:
        """Reads Kubernetes objects, or lists of them.

        Each is a dict with the keys that JSON has, an object of the official client, or what its
        `to_dict()` gives.
        """
        if isinstance(objects, str | bytes):
            raise _calls.wrong("objects", "they must be dicts; see Snapshot.parse")
        try:
            manifests = _official_client.manifest(objects)
        except RecursionError:
            raise _calls.wrong("objects", "they are nested too deeply") from None
        return cls.parse(_calls.to_json("objects", manifests), **options)

    def with_usage(self, prometheus: PrometheusOptions) -> Self:
        """The same cluster, with the history of its containers' usage from a server's URL."""
        return self._holding(_calls.run(self, "with_usage", {"prometheus": prometheus}))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it to a file, as a Kubernetes `List` with no secrets in it."""
        _calls.run(self, "save", {"path": path})

    def __reduce__(self) -> tuple[Callable[[str], Self], tuple[str]]:
        return type(self).parse, (self.dump(),)


class _Connected(_calls.Receiver):
    """What both kinds of cluster know of their connection."""

    __slots__ = ("_address",)
    _address: Mapping[str, str]

    @property
    def server(self) -> str:
        """The API server's URL, without any user and password."""
        return self._address["server"]

    @property
    def context(self) -> str | None:
        """The kubeconfig's context, if one is in use."""
        return self._address["context"]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(server={self.server!r}, context={self.context!r})"

    def _connect(self, options: ConnectOptions) -> None:
        self._handle = _calls.run(None, *self._prepare(options))
        self._address = _calls.run(self, "address", {})

    def _prepare(self, options: ConnectOptions) -> tuple[str, dict[str, object]]:
        """Keeps a token callback, and gives the operation that connects and its request."""
        request: dict[str, object] = {
            name: value.decode(errors="replace") if isinstance(value, bytes) else value
            for name, value in options.items()
        }
        if callable(token := request.get("token")):
            self._token_callback = token
            return "connect_with_token_callback", {**request, "token": None}
        return "connect", request


class Cluster(_Connected, ClusterMethods):
    """A live cluster. Calls release the GIL, and Ctrl-C stops them."""

    __slots__ = ()

    def __init__(self, **options: Unpack[ConnectOptions]) -> None:
        """Finds credentials as kubectl does, unless they are given. It makes no request yet."""
        self._connect(options)

    def snapshot(
        self, *, scope: Scope = "everything", prometheus: PrometheusOptions | None = None
    ) -> Snapshot:
        """Reads as much of the cluster as `scope` says or, with `prometheus`, all and its usage."""
        request = {"scope": scope, "prometheus": prometheus}
        return Snapshot._holding(_calls.run(self, "snapshot", request))


class AsyncCluster(_Connected, AsyncClusterMethods):
    """A live cluster, for asyncio. Cancelling a task stops its operation."""

    __slots__ = ()

    def __init__(self, **options: Unpack[ConnectOptions]) -> None:
        """Finds credentials as kubectl does. `connect` does so without blocking the loop."""
        self._connect(options)

    @classmethod
    async def connect(cls, **options: Unpack[ConnectOptions]) -> Self:
        """As the constructor, for a kubeconfig whose credential plugin takes its time."""
        cluster = object.__new__(cls)
        cluster._handle = await _calls.run_async(None, *cluster._prepare(options))
        cluster._address = await _calls.run_async(cluster, "address", {})
        return cluster

    async def snapshot(
        self, *, scope: Scope = "everything", prometheus: PrometheusOptions | None = None
    ) -> Snapshot:
        """Reads as much of the cluster as `scope` says or, with `prometheus`, all and its usage."""
        request = {"scope": scope, "prometheus": prometheus}
        return Snapshot._holding(await _calls.run_async(self, "snapshot", request))

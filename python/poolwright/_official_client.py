"""Translates the official Kubernetes client's objects, and their `to_dict()` form, to JSON's names.

The client is never imported: its objects say how their attributes are spelt in JSON.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from typing import Any

# The keys inside these fields are the user's own, such as the names of labels.
_MAPS = {
    "allocatable",
    "allocated_resources",
    "annotations",
    "capacity",
    "data",
    "disrupted_pods",
    "fields_v1",
    "labels",
    "limits",
    "match_labels",
    "node_selector",
    "overhead",
    "parameters",
    "requests",
    "volume_attributes",
}
_ACRONYMS = {"cidr", "cpu", "id", "ip", "uid", "uri"}
# The items of a list have no kind, but `to_dict()` writes every field. The first match counts.
_KINDS_BY_FIELD = {
    "spec.containers": "Pod",
    "spec.provider_id": "Node",
    "spec.finalizers": "Namespace",
    "spec.min_available": "PodDisruptionBudget",
    "spec.strategy": "Deployment",
    "spec.volume_claim_templates": "StatefulSet",
    "spec.update_strategy": "DaemonSet",
    "spec.backoff_limit": "Job",
    "spec.selector.match_labels": "ReplicaSet",
    "spec.min_ready_seconds": "ReplicationController",
    "spec.scale_target_ref": "HorizontalPodAutoscaler",
    "spec.claim_ref": "PersistentVolume",
    "spec.volume_name": "PersistentVolumeClaim",
    "spec.drivers": "CSINode",
    "spec.attach_required": "CSIDriver",
    "binary_data": "ConfigMap",
    "volume_binding_mode": "StorageClass",
    "global_default": "PriorityClass",
}
_TIMES = {
    "time_added": "timeAdded",
    "last_heartbeat_time": "lastHeartbeatTime",
    "last_transition_time": "lastTransitionTime",
}


def is_model(value: object) -> bool:
    return hasattr(type(value), "attribute_map")


def fields_of(model: Any) -> dict[str, object]:
    """The fields that are set, under JSON's names."""
    fields = ((name, getattr(model, attribute)) for attribute, name in model.attribute_map.items())
    return {name: value for name, value in fields if value is not None}


def manifest(value: Any) -> object:
    """An object, or a list of them, with JSON's names and with its kind."""
    if is_model(value):
        kind = re.sub(r"^\w*?V\d+((alpha|beta)\d+)?", "", type(value).__name__)
        return {"kind": kind, **fields_of(value)}
    if hasattr(type(value), "to_dict"):
        value = value.to_dict()
    if isinstance(value, Mapping):
        return _from_mapping(value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [manifest(item) for item in value]
    return value


def _from_mapping(value: Mapping[str, Any]) -> Mapping[str, object]:
    if isinstance(value.get("items"), list):
        fields = {_json_name(key): it for key, it in value.items() if it is not None}
        return {**fields, "items": manifest(value["items"])}
    parts = [value, value.get("metadata"), value.get("spec"), value.get("status")]
    keys = (key for part in parts if isinstance(part, Mapping) for key in part)
    if "apiVersion" in value or not any("_" in str(key) for key in keys):
        return value
    kinds = (kind for path, kind in _KINDS_BY_FIELD.items() if _has(value, path))
    return {**_respelt(value), "kind": value.get("kind") or next(kinds, "")}


def _has(value: Any, path: str) -> bool:
    *parents, last = path.split(".")
    for key in parents:
        value = value.get(key) if isinstance(value, Mapping) else None
    return isinstance(value, Mapping) and last in value


def _respelt(value: Any) -> Any:
    if isinstance(value, list):
        return [_respelt(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    given = ((key, it) for key, it in value.items() if it is not None)
    return {_json_name(key): it if _is_map(key, it) else _respelt(it) for key, it in given}


def _is_map(key: str, value: object) -> bool:
    # A ReplicationController's selector is a map of labels, and the others' have fields.
    is_labels = isinstance(value, Mapping) and all(isinstance(it, str) for it in value.values())
    return key in _MAPS or (key == "selector" and is_labels)


@cache
def _json_name(attribute: object) -> str:
    first, *rest = str(attribute).lstrip("_").split("_")
    return first + "".join(it.upper() if it in _ACRONYMS else it.capitalize() for it in rest)


class KubernetesDict(dict[str, Any]):
    """A taint or a condition as the API server takes it. Its times answer to both spellings."""

    def __missing__(self, key: str) -> Any:
        if key not in _TIMES:
            raise KeyError(key)
        return self.get(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(key, super().get(_TIMES.get(key, key), default))


def diff_items(items: object) -> tuple[object, bool]:
    """Taints or conditions as plain dicts, and whether they came from a Kubernetes client."""
    if not isinstance(items, Iterable) or isinstance(items, str | bytes | Mapping):
        return items, False
    given = list(items)
    plain = [fields_of(it) if is_model(it) else it for it in given]
    if not all(isinstance(it, Mapping) for it in plain):
        return plain, False
    is_from_client = any(map(is_model, given)) or any(map(_is_clients_form, plain))
    return [
        {key: it for key, it in item.items() if it is not None} for item in plain
    ], is_from_client


def _is_clients_form(item: Mapping[str, object]) -> bool:
    """Our own form has its times as text, under our names, and no other field that is `None`."""
    return any(
        key in _TIMES.values() or isinstance(it, datetime) or (it is None and key not in _TIMES)
        for key, it in item.items()
    )


def writable(diff: Any) -> dict[str, object]:
    """A diff whose taints or conditions keep their times when they are sent to the server."""
    return {name: it if name == "patch" else _writable_part(it) for name, it in diff.items()}


def _writable_part(part: object) -> object:
    if isinstance(part, list):
        return [_writable_part(item) for item in part]
    if isinstance(part, dict):
        given = ((str(key), it) for key, it in part.items() if it is not None)
        return KubernetesDict({_TIMES.get(key, key): it for key, it in given})
    return part

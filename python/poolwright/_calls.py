"""Carries requests to the native module as JSON, and its messages back."""

import asyncio
import datetime
import inspect
import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from threading import Event
from typing import Any

from . import _errors, _native
from .types import Progress

Listener = Callable[[Progress], object]

_LOG = logging.getLogger("poolwright")
_LEVELS = {"error": logging.ERROR, "warning": logging.WARNING, "info": logging.INFO}
_ERRORS = {
    "input": _errors.InputError,
    "blocked": _errors.BlockedError,
    "cluster": _errors.ClusterError,
    "incomplete": _errors.IncompleteError,
    "cancelled": _errors.CancelledError,
}
# Each lasts 50 ms at most. Work that cannot be interrupted, such as parsing, is not waited for.
_POLLS_AFTER_CANCEL = 18


class Receiver:
    """Holds something that stays on the native side."""

    __slots__ = ("_handle",)
    _handle: _native.Handle


def wrong(name: str, cause: object) -> _errors.ArgumentError:
    return _errors.ArgumentError(f"{name}: {cause}", "invalid-request")


def to_json(name: str, value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise wrong(name, error) from None


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"it cannot be a {type(value).__name__}")


def _encode(request: Mapping[str, object]) -> str:
    given = ((name, value) for name, value in request.items() if value is not None)
    return "{" + ",".join(f"{json.dumps(k)}:{to_json(k, value)}" for k, value in given) + "}"


def _answer(message: dict[str, Any]) -> object:
    if "answer" in message:
        return message["answer"]
    error = message["error"]
    is_shape = error["code"] == "invalid-request"
    kind = (
        _errors.ArgumentError if is_shape else _ERRORS.get(error["kind"], _errors.PoolwrightError)
    )
    exception = kind(
        error["message"],
        error["code"],
        error["help"],
        error["findings"],
        error["line"],
        error["column"],
        error.get("operation"),
    )
    for finding in exception.findings[:10]:
        exception.add_note(": ".join(filter(None, [finding["object"], finding["message"]])))
    if exception.help:
        exception.add_note(f"help: {exception.help}")
    raise exception


def call(name: str, request: Mapping[str, object]) -> object:
    return _answer(json.loads(_native.call(name, _encode(request))))


class _Run:
    """One job, and what it has said."""

    def __init__(
        self,
        receiver: _native.Handle | None,
        name: str,
        request: Mapping[str, object],
        on_progress: Listener | None,
        sources: Sequence[bytes],
    ) -> None:
        if on_progress is not None and not callable(on_progress):
            raise wrong("on_progress", "it must be callable")
        self._on_progress = on_progress
        self._last: tuple[dict[str, Any], _native.Handle | None] = ({}, None)
        self.job = _native.Job(receiver, name, _encode(request), sources)

    def hear(self, text: str, handle: _native.Handle | None) -> object:
        """Gives whatever the progress callback returns."""
        message = json.loads(text)
        if "log" in message:
            _LOG.log(_LEVELS[message["log"]["level"]], "%s", message["log"]["message"])
        elif "progress" not in message:
            self._last = (message, handle)
        elif self._on_progress is not None:
            return self._on_progress(message["progress"])
        return None

    def wind_up(self) -> None:
        """Waits for a cancelled job, so that nothing is written behind the caller's back."""
        for _ in range(_POLLS_AFTER_CANCEL):
            if self.job.poll() is None:
                return

    def result(self) -> Any:
        message, handle = self._last
        return handle or _answer(message)


def run(
    receiver: _native.Handle | None,
    name: str,
    request: Mapping[str, object],
    on_progress: Listener | None = None,
    stop: Event | None = None,
    sources: Sequence[bytes] = (),
) -> Any:
    if stop is not None and not hasattr(stop, "is_set"):
        raise wrong("stop", "it must be a threading.Event")
    if stop is not None and stop.is_set():
        raise _errors.CancelledError("stopped before the work began", "cancelled")
    running = _Run(receiver, name, request, on_progress, sources)
    try:
        while (events := running.job.poll()) is not None:
            for event in events:
                running.hear(*event)
            if stop is not None and stop.is_set():
                running.job.cancel()
    except BaseException:
        running.job.cancel()
        running.wind_up()
        raise
    return running.result()


async def run_async(
    receiver: _native.Handle | None,
    name: str,
    request: Mapping[str, object],
    on_progress: Listener | None = None,
) -> Any:
    running = _Run(receiver, name, request, on_progress, ())
    try:
        while (events := await asyncio.to_thread(running.job.poll)) is not None:
            for event in events:
                if inspect.isawaitable(returned := running.hear(*event)):
                    await returned
    except BaseException as error:
        running.job.cancel()
        if not isinstance(error, GeneratorExit):
            await asyncio.to_thread(running.wind_up)
        raise
    return running.result()

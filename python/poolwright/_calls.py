"""Carries requests to the native module as JSON, and its messages back."""

import asyncio
import datetime
import inspect
import json
import logging
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from threading import Event
from typing import Any

from . import _errors, _native, _official_client
from .types import Progress

Listener = Callable[[Progress], object]
TokenCallback = Callable[[], object]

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
# The operations whose lists may come from a Kubernetes client, and go back to it.
_DIFFS = {"diff_taints": "taints", "diff_conditions": "conditions"}


class Receiver:
    """Holds something that stays on the native side."""

    __slots__ = ("_handle", "_token_callback")
    _handle: _native.Handle
    _token_callback: TokenCallback


def wrong(name: str, cause: object) -> _errors.ArgumentError:
    return _errors.ArgumentError(f"{name}: {cause}", "invalid-request")


def to_json(name: str, value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise wrong(name, error) from None


def _plain(value: object) -> object:
    if _official_client.is_model(value):
        return _official_client.fields_of(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s"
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
    is_from_client = False
    if field := _DIFFS.get(name):
        items, is_from_client = _official_client.diff_items(request[field])
        request = {**request, field: items}
    answer = _answer(json.loads(_native.call(name, _encode(request))))
    return _official_client.writable(answer) if is_from_client else answer


class _Run:
    """One job, and what it has said."""

    def __init__(
        self,
        receiver: Receiver | None,
        name: str,
        request: Mapping[str, object],
        on_progress: Listener | None,
        sources: Sequence[bytes],
        is_async: bool = False,
    ) -> None:
        if on_progress is not None and not callable(on_progress):
            raise wrong("on_progress", "it must be callable")
        self._on_progress = on_progress
        self._last: tuple[dict[str, Any], _native.Handle | None] = ({}, None)
        self._receiver = receiver
        self._is_async = is_async
        self._token_failure: Exception | None = None
        handle = receiver._handle if receiver else None
        self.job = _native.Job(handle, name, _encode(request), sources)

    def hear(self, text: str, handle: _native.Handle | None) -> object:
        """Gives whatever a callback returns, which may have to be awaited."""
        message = json.loads(text)
        if "log" in message:
            _LOG.log(_LEVELS[message["log"]["level"]], "%s", message["log"]["message"])
        elif "token" in message:
            return self._fetch_token()
        elif "progress" not in message:
            self._last = (message, handle)
        elif self._on_progress is not None:
            return self._on_progress(message["progress"])
        return None

    def _fetch_token(self) -> Awaitable[None] | None:
        """Answers the job, at once or through what it returns. The job decides if it can go on."""
        try:
            token = self._receiver and self._receiver._token_callback()
            if self._is_async and inspect.isawaitable(token):
                return self._await_token(token)
            self._give_token(token)
        except Exception as error:
            self._give_no_token(error)
        return None

    async def _await_token(self, token: Awaitable[object]) -> None:
        try:
            self._give_token(await token)
        except Exception as error:
            self._give_no_token(error)

    def _give_token(self, token: object) -> None:
        if not isinstance(token, str):
            raise wrong("token", f"the callback must return a str, not a {type(token).__name__}")
        self.job.give_token(token)
        self._token_failure = None

    def _give_no_token(self, failure: Exception) -> None:
        self._token_failure = failure
        self.job.give_token(None)

    def wind_up(self) -> None:
        """Waits for a cancelled job, so that nothing is written behind the caller's back."""
        for _ in range(_POLLS_AFTER_CANCEL):
            self.job.give_token(None)
            if self.job.poll() is None:
                return

    def result(self) -> Any:
        message, handle = self._last
        try:
            return handle or _answer(message)
        except _errors.PoolwrightError as error:
            raise error from self._token_failure


def run(
    receiver: Receiver | None,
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
    receiver: Receiver | None,
    name: str,
    request: Mapping[str, object],
    on_progress: Listener | None = None,
) -> Any:
    running = _Run(receiver, name, request, on_progress, (), is_async=True)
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

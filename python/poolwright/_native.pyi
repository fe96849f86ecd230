from collections.abc import Sequence
from typing import Self, final

__all__ = ["VERSION", "Handle", "Job", "call"]

VERSION: str

def call(name: str, request: str) -> str: ...

@final
class Handle: ...

@final
class Job:
    def __new__(
        cls, receiver: Handle | None, name: str, request: str, sources: Sequence[bytes]
    ) -> Self: ...
    def poll(self) -> list[tuple[str, Handle | None]] | None: ...
    def give_token(self, token: str | None) -> None: ...
    def cancel(self) -> None: ...

"""The exceptions."""

from collections.abc import Sequence

from .types import Finding, OperationState


class PoolwrightError(Exception):
    """Any failure of poolwright's.

    Attributes:
        code: The stable, kebab-case name of the failure.
        help: What can be done about it.
        findings: The findings that explain it.
        line: The line at fault in a text, counted from 1.
        column: The column in that line.
        operation: The id of a migration or rollback that failed, and what it had done.
    """

    def __init__(
        self,
        message: str,
        code: str = "",
        help: str | None = None,
        findings: Sequence[Finding] = (),
        line: int | None = None,
        column: int | None = None,
        operation: OperationState | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.help = help
        self.findings = list(findings)
        self.line = line
        self.column = column
        self.operation = operation


class InputError(PoolwrightError, ValueError):
    """An argument or a file is wrong. Nothing was written."""


class ArgumentError(InputError, TypeError):
    """An argument has the wrong type or shape. The message starts with its name."""


class BlockedError(PoolwrightError):
    """Findings of severity `error` stopped the operation. Nothing was written."""


class ClusterError(PoolwrightError):
    """The server could not be reached, or refused a request."""


class IncompleteError(PoolwrightError):
    """Some of the work is done. The same call carries on."""


class CancelledError(IncompleteError):
    """The `stop` event was set. The same call carries on."""

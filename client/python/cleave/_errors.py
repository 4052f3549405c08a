"""One exception for each of the library's error codes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ._library import CError

T = TypeVar("T")


class Error(Exception):
    """A job or a connection failed. The message names the cause."""

    position: int | None = None
    """Where in the input."""
    reason: str | None = None
    """Why the record is bad, in the words of `check`, if a bad record failed the job."""


class InputError(Error, ValueError):
    """The data is bad, or a value does not fit its width."""


class ReadError(Error, OSError):
    """The input could not be read."""


class WriteError(Error, OSError):
    """A shard could not be written."""


class UsageError(Error, ValueError):
    """An argument, an option or a machine is bad."""


class LimitError(Error):
    """A limit was passed, or memory ran out."""


class UnavailableError(Error, ConnectionError):
    """There is no daemon, it was lost, or it lacks the engine."""


class CancelledError(Error):
    """The job was cancelled."""


class DeadlineError(Error, TimeoutError):
    """The job's deadline passed."""


class ProtocolError(Error):
    """The daemon and the library do not understand each other."""


class InputWarning(UserWarning):
    """The input can be read in more than one way, and the message says which was taken."""


_BY_CODE: dict[int, type[Error]] = {
    1: InputError,
    2: ReadError,
    3: UsageError,
    4: LimitError,
    5: UnavailableError,
    6: CancelledError,
    7: DeadlineError,
    8: ProtocolError,
    9: WriteError,
}


def exception_for(error: CError, reason: str | None = None) -> Error:
    exception = _BY_CODE.get(error.code, Error)(error.message.decode(errors="replace"))
    exception.position = error.position if error.position >= 0 else None
    exception.reason = reason
    return exception


def code_of(failure: BaseException) -> int:
    """Any other failure, such as Ctrl-C, counts as a cancellation."""
    codes: dict[type, int] = {kind: code for code, kind in _BY_CODE.items()}
    return codes.get(type(failure), codes[CancelledError])


def about(name: str | None, message: object) -> str:
    """The message behind the name of its input, if that has one."""
    if not name:
        return str(message)
    return f"{name if name.isprintable() else repr(name)}: {message}"


def checked(function: Callable[..., T], *arguments: object) -> T:
    """Calls a C function whose last argument is an error, and raises that if it fails."""
    error = CError()
    result = function(*arguments, error)
    if not result:
        raise exception_for(error)
    return result

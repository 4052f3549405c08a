"""A job's deadline, for the work that is done before the daemon has the job."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ._errors import DeadlineError
from ._library import COptions

T = TypeVar("T")


class Clock:
    def __init__(self, options: COptions) -> None:
        self._start = time.monotonic()
        self._deadline_ms: int = options.deadline_ms

    def watch(self, steps: Iterable[T]) -> Iterator[T]:
        for step in steps:
            if self._deadline_ms and self._spent_ms() > self._deadline_ms:
                raise DeadlineError("the deadline passed before the input ended")
            yield step

    def charge(self, options: COptions) -> None:
        """Leaves a job the time that remains."""
        if self._deadline_ms:
            options.deadline_ms = max(1, self._deadline_ms - self._spent_ms())

    def _spent_ms(self) -> int:
        return math.floor((time.monotonic() - self._start) * 1000)

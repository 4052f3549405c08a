"""Finalizers that run no Python code.

Python runs signal handlers between bytecodes, and throws away whatever a finalizer raises. So a
Ctrl-C that arrives during `__del__`, `weakref.finalize` or a generator's `finally` is lost. Here a
finalizer's steps are a lazy iterator of calls to C functions, which C code runs to its end.
"""

from __future__ import annotations

import functools
import itertools
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

Steps = Iterator[Any]

_armed: dict[object, object] = {}  # a weak reference calls back only while it is alive itself


def call(function: Callable[..., object], *arguments: object) -> Steps:
    """A step that calls a function which is written in C."""
    return itertools.starmap(function, [arguments])


def keep(*objects: object) -> Steps:
    """Keeps objects alive until the steps before this one are taken."""
    return iter(objects)


def either(test: Steps, if_true: Steps, if_false: Steps) -> Steps:
    return itertools.chain.from_iterable(map({True: if_true, False: if_false}.__getitem__, test))


class Finalizer:
    """Takes its steps when it is collected, unless the process ends: the daemon then frees all."""

    def __init__(self, steps: Steps) -> None:
        key = object()
        steps = either(call(sys.is_finalizing), keep(), steps)
        steps = itertools.chain(steps, call(_armed.pop, key))
        # The callback's argument becomes the default of `next`, which has no use for it.
        take_all = functools.partial(next, call(list, steps))
        self._watch = _armed[key] = weakref.ref(self, take_all)

    def __bool__(self) -> bool:
        """In a cycle of garbage the steps are taken first, and other code can still reach it."""
        return self._watch() is not None

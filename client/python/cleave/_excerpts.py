"""Serves a range of a remote file from a sparse local one, with its head and the range in place.

The result must not depend on the holes. So before there are any behind it, a job for offsets
shows that the head lies within the first piece, and another that the range's last record ends
within the second. The state at the range's start comes from a carry, or from the bytes just in
front of it. Where any of that fails, the caller reads the file from its start.
"""

from __future__ import annotations

import contextlib
import ctypes
import io
import os
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING

from ._clock import Clock
from ._errors import InputError, LimitError, UsageError
from ._library import CBytes, COptions, Pair, Result
from ._remote import RemoteFile, in_order
from ._sources import Input
from ._spool import copying

if TYPE_CHECKING:
    from ._job import Job

Submit = Callable[[io.FileIO, COptions], "Job"]

_SAMPLE_SIZE = 64 << 10  # the daemon's, which may itself start this far in
_HEAD_SIZE = 256 << 10
_LOOK_BACK = 64 << 10
_MARGIN = 1 << 10  # more than any rule looks ahead
_OVERSHOOTS = (64 << 10, 1 << 20, 8 << 20, 128 << 20)

# All that decides where records start, and how the head is read.
_FRAMING = (
    *("format", "name", "encoding", "compression", "machine", "machine_text", "max_record_size"),
    *("delimiter", "overlapping", "empty", "lines_per_record", "starts_with", "ends_with"),
    *("comment", "separator", "escape", "quote", "quote_escape", "quoting", "skip_spaces"),
    *("skip_lines", "header", "fields", "one_line", "engine"),
)
_TRANSDUCED = range(Result.OUTPUT_BYTES, Result.OUTPUT_COUNT + 1)


def use_excerpt(
    given: Input, remote: RemoteFile, options: COptions, clock: Clock, submit: Submit
) -> bool:
    """Returns whether the input is now an excerpt."""
    needs_all_in_front = options.explain or options.path or options.virtual_range
    if not options.range or needs_all_in_front or options.result in _TRANSDUCED:
        return False
    if not remote.is_seekable or remote.info["size"] <= _HEAD_SIZE:
        return False
    with copying(given), contextlib.ExitStack() as opened:
        file = opened.enter_context(tempfile.TemporaryFile(buffering=0))
        excerpt = _Excerpt(file, remote, options, clock, submit)
        if not excerpt.fill():
            return False
        given.replace(file.fileno(), opened.pop_all())
    given.has_holes = excerpt.has_holes
    return True


class _Excerpt:
    def __init__(
        self, file: io.FileIO, remote: RemoteFile, options: COptions, clock: Clock, submit: Submit
    ) -> None:
        self._file, self._remote, self._options = file, remote, options
        self._clock, self._submit = clock, submit
        self._size: int = remote.info["size"]
        self._begin: int = min(options.range.contents[0], self._size)
        self._end: int = min(self._begin + options.range.contents[1], self._size)
        self._fetched_to = 0
        self.has_holes = self._begin - _LOOK_BACK > _HEAD_SIZE

    def fill(self) -> bool:
        self._fetch_to(_HEAD_SIZE)
        if (head := self._read_head()) is None:
            return False
        if self.has_holes:
            self._fetched_to = self._begin - _LOOK_BACK
            needs_state = self._options.result != Result.SUMMARY and not self._options.carry.data
            if needs_state and not self._settles_state(head):
                return False
        for overshoot in _OVERSHOOTS:
            self._fetch_to(self._end + overshoot)
            if self._holds_last_record():
                self._file.truncate(self._size)
                return True
        return False

    def _fetch_to(self, end: int) -> None:
        end = min(end, self._size)
        if end <= self._fetched_to:
            return
        pieces = in_order(self._remote.requests(self._fetched_to, end), b"")
        with open(self._file.fileno(), "wb", closefd=False) as writer:
            writer.seek(self._fetched_to)
            writer.writelines(self._clock.watch(pieces))
        self._file.seek(0)
        self._fetched_to = end

    def _read_head(self) -> Job | None:
        """None unless two whole records follow the head, and positions are the file's."""
        job, count, last = self._find_offsets(Pair(0, _SAMPLE_SIZE), CBytes())
        is_within = job and count > 2 and last < _HEAD_SIZE - _MARGIN
        return job if job and is_within and job.report.file_positions else None

    def _settles_state(self, head: Job) -> bool:
        """Whether the bytes just before the range lead every state to the same one."""
        options, format = self._options, head.report.format
        has_groups = options.lines_per_record or options.starts_with.data or options.ends_with.data
        if has_groups or format not in ("delimited", "lines", "jsonl"):
            return False
        self._fetch_to(self._begin)
        before = os.pread(self._file.fileno(), _LOOK_BACK - _MARGIN, self._begin - _LOOK_BACK)
        if format == "delimited" and options.delimiter.data:
            return bool(before.translate(None, options.delimiter.copy()))
        return b"\n" in before

    def _holds_last_record(self) -> bool:
        if self._fetched_to == self._size or self._options.result == Result.SUMMARY:
            return True
        job, _, last = self._find_offsets(self._options.range.contents, self._options.carry)
        return bool(job) and last < self._fetched_to - _MARGIN

    def _find_offsets(
        self, span: ctypes.Array[ctypes.c_uint64], carry: CBytes
    ) -> tuple[Job | None, int, int]:
        """The job, or None if it fails; how many offsets it gave; and the last of them."""
        options = self._options_for_offsets()
        options.range, options.carry = ctypes.pointer(span), carry
        count = last = 0
        try:
            with self._submit(self._file, options) as job:
                job._is_quiet = True
                for batch in job:
                    count += len(batch.values)
                    last = int(batch.values[-1]) if len(batch.values) else last
        except (InputError, LimitError, UsageError):  # if it is no fault of the cut, it recurs
            return None, 0, 0
        return job, count, last

    def _options_for_offsets(self) -> COptions:
        given, options = self._options, COptions(struct_size=ctypes.sizeof(COptions))
        for name in _FRAMING:
            setattr(options, name, getattr(given, name))
        if given.table:
            options.header = given.format == b"csv" and not given.table.contents.no_header
        self._clock.charge(options)
        return options

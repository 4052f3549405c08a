"""From keywords to the library's options. The daemon checks whether they go together."""

from __future__ import annotations

import ctypes
import difflib
import math
import operator
import os
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal, TypedDict

from ._encodings import drops_mark, iconv_name
from ._errors import UsageError
from ._library import TO_END, CBytes, COptions, Pair

Text = str | bytes
Size = int | str


class Options(TypedDict, total=False):
    """The keywords of a job: the command's flags, with `_` for `-`. None is the default."""

    format: Literal["delimited", "lines", "csv", "jsonl", "json", "json-array"] | None
    machine_text: Text | None
    delimiter: Text | None
    overlapping: bool
    empty: Literal["keep", "skip"] | None
    lines_per_record: int | None
    starts_with: Text | None
    ends_with: Text | None
    comment: Text | None
    separator: Text | None
    quote: Text | None
    quote_escape: Text | None
    quoting: Literal["strict", "line", "loose"] | None
    skip_spaces: bool
    escape: Text | None
    path: str | None
    skip_lines: int | None
    header: bool
    fields: int | None
    strip: bool
    one_line: bool
    invalid: Literal["fail", "skip"] | None
    rejects: bool
    explain: bool
    max_record_size: Size | None
    range: tuple[Size, Size | None] | None
    virtual_range: tuple[int, int | None] | None
    carry: bytes | None
    more: bool
    compression: Literal["auto", "none"] | None
    encoding: str | None
    offset_width: Literal[32, 64] | None
    engine: Literal["auto", "cpu", "cuda"] | None
    chunk_size: Size | None
    deadline: float | None
    storage_options: Mapping[str, Any] | None


def _number(value: Any, least: int = 0, most: int = TO_END) -> int:
    number = operator.index(value)
    # ctypes would wrap it silently, and to the library 0 means "not given".
    if isinstance(value, bool) or not least <= number <= most:
        raise ValueError
    return number


def size_of(value: Any, least: int = 1) -> int:
    if isinstance(value, str) and (match := re.fullmatch(r"([0-9]+)([KMGT]?)", value.upper())):
        value = int(match[1]) * 1024 ** " KMGT".index(match[2] or " ")
    return _number(value, least)


def _bytes(value: Any) -> CBytes:
    return CBytes.of(value.encode() if isinstance(value, str) else bytes(memoryview(value)))


def _name(value: Any) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError
    return value.encode()


def _pair(value: Any) -> object:
    if not isinstance(value, tuple | list):
        raise TypeError
    first, second = value
    return ctypes.pointer(Pair(size_of(first, 0), TO_END if second is None else size_of(second, 0)))


def _milliseconds(seconds: Any) -> int:
    return _number(math.ceil(float(seconds) * 1000), 1)


# What an option takes, in words, and the function that converts it or raises.
Kind = tuple[str, Callable[[Any], object]]


def choice(choices: Mapping[object, int]) -> Kind:
    return " or ".join(map(repr, choices)), choices.__getitem__


SWITCH = choice({True: 1, False: 0})
_BYTES: Kind = ("bytes or a str", _bytes)
NAME: Kind = ("a name", _name)
_SIZE: Kind = ("a size above 0, such as 4096 or '64M'", size_of)
NUMBER: Kind = ("a number above 0", lambda value: _number(value, 1))
_COUNT: Kind = ("a number from 1 to 4294967295", lambda value: _number(value, 1, 2**32 - 1))

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("overlapping", "strip", "header", "rejects", "more", "progress"), SWITCH),
    **dict.fromkeys(("skip_spaces", "explain", "one_line"), SWITCH),
    **dict.fromkeys(("delimiter", "starts_with", "ends_with", "comment", "separator"), _BYTES),
    **dict.fromkeys(("escape", "quote_escape", "machine_text", "carry"), _BYTES),
    **dict.fromkeys(("format", "machine"), NAME),
    **dict.fromkeys(("part_size", "max_record_size", "chunk_size"), _SIZE),
    **dict.fromkeys(("lines_per_record", "fields"), _COUNT),
    "encoding": ("a name", lambda value: iconv_name(_name(value).decode()).encode()),
    "path": ("a str of keys with dots between them", _name),
    "quote": ("a byte, or 'none'", lambda value: _bytes("" if value == "none" else value)),
    "skip_lines": ("a number from 0", _number),
    "parts": NUMBER,
    "range": ("(offset, size), where size may be None", _pair),
    "virtual_range": ("(begin, end), where end may be None", _pair),
    "deadline": ("a number of seconds above 0", _milliseconds),
    "storage_options": ("a dict of fsspec's keywords", lambda value: {**value}),
    "engine": choice({"auto": 0, "cpu": 1, "cuda": 2}),
    "empty": choice({"keep": 1, "skip": 2}),
    "quoting": choice({"strict": 1, "line": 2, "loose": 3}),
    "invalid": choice({"fail": 1, "skip": 2}),
    "compression": choice({"auto": 0, "none": 1}),
    "offset_width": choice({32: 32, 64: 64}),
}


def convert(name: str, value: object, kind: Kind = _SIZE) -> Any:
    expected, function = kind
    try:
        return function(value)
    except (TypeError, ValueError, KeyError, OverflowError):
        raise UsageError(f"{name} takes {expected}, not {value!r:.80}") from None


def choose(name: str, value: object, choices: Mapping[Any, int]) -> int:
    return int(convert(name, value, choice(choices)))


def options_to_c(options: Mapping[str, object], keywords: Collection[str] = _KINDS) -> COptions:
    converted = COptions(struct_size=ctypes.sizeof(COptions))
    for name, value in options.items():
        if name not in keywords:
            near = [known for known in keywords if known.startswith(name)]
            near += difflib.get_close_matches(name, keywords, n=1, cutoff=0.5)
            hint = f": did you mean {near[0]!r}?" if near else ""
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")
        if value is not None:
            member = "deadline_ms" if name == "deadline" else name
            setattr(converted, member, convert(name, value, _KINDS[name]))
    if isinstance(encoding := options.get("encoding"), str):
        converted.drops_mark = drops_mark(encoding)
    return converted


_MAX_MACHINE_SIZE = 8 << 20  # no frame holds more; the daemon has a lower limit of its own


def read_machine(path: str | os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_MAX_MACHINE_SIZE)
    except OSError as error:
        raise UsageError(f"cannot read the machine file {path}: {error.strerror}") from None

"""Gives pandas the rows of a file so that it finds the fields that Cleave does."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._client import shared
from .._report import Report

# Rows of csv-to-tsv, once `_UNESCAPED` has been applied: pandas takes the byte after a backslash.
_TSV = {"sep": "\t", "quoting": csv.QUOTE_NONE, "escapechar": "\\", "skip_blank_lines": False}
_UNESCAPED = {b"\\t": b"\\\t", b"\\n": b"\\\n", b"\\r": b"\\\r", b"\\\\": b"\\\\", b"\\N": b""}


@dataclass(frozen=True)
class Dialect:
    pandas: Mapping[str, Any]
    """Keywords for `pandas.read_csv`."""
    cleave: Mapping[str, Any] | None
    """Keywords for csv-to-tsv, where pandas has none that mean the same."""

    def for_pandas(self, rows: bytes) -> bytes:
        if self.cleave is None:
            return rows
        # Behind this row, nothing is taken for a file's head, and no rule on spaces is guessed.
        lead = self.cleave["separator"] * 2 + b"\n"
        tsv = bytes(shared.transduce(lead + rows, "csv-to-tsv", **self.cleave)).partition(b"\n")[2]
        return re.sub(rb"\\.", lambda escape: _UNESCAPED[escape[0]], tsv)


def dialect_of(head: Report, options: Mapping[str, Any]) -> Dialect:
    separator, quote, escape = head.separator or b",", head.quote or b"", options.get("escape")
    is_plain = len(separator) == 1 and (separator + quote).isascii()
    if is_plain and not (escape or head.quote_escape or head.skip_spaces):
        quoting = {"quotechar": quote.decode()} if quote else {"quoting": csv.QUOTE_NONE}
        return Dialect({"sep": separator.decode(), "engine": "c", **quoting}, None)
    told = {
        "separator": separator,
        "quote": quote,
        "quote_escape": head.quote_escape,
        "skip_spaces": head.skip_spaces,
        "escape": escape,
        # Only `loose` guesses nothing of quotes, but it does not know MySQL's escapes.
        "quoting": options.get("quoting") if escape else "loose",
        "empty": "skip",
    }
    return Dialect({**_TSV, "engine": "c"}, told)

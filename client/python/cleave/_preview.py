"""A table's first rows, for a terminal and for a notebook. Whatever the data holds stays text."""

from __future__ import annotations

import html
import itertools
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_ROWS, _MOST_COLUMNS = 10, 20
_CELL_LENGTH, _LINE_WIDTH, _GAP = 32, 100, "  "


class Preview:
    """`rows` is an Arrow stream, or None to show names and types alone."""

    def __init__(self, title: str, types: Mapping[str, str], row_count: int, rows: object) -> None:
        self._title, self._row_count, self._column_count = title, row_count, len(types)
        # Each is a name, a type and the values.
        self._columns = [
            [_cell(name), _cell(kind)]
            for name, kind in itertools.islice(types.items(), _MOST_COLUMNS)
        ]
        self._shown_count = 0
        if rows is not None:
            self._take_rows(rows)

    def text(self) -> str:
        widths = [max(map(_width, column)) for column in self._columns]
        ends = itertools.accumulate(width + len(_GAP) for width in widths)
        count = sum(end <= _LINE_WIDTH + len(_GAP) for end in ends)
        padded = [
            [cell + " " * (width - _width(cell)) for cell in column]
            for column, width in zip(self._columns[:count], widths, strict=False)
        ]
        lines = [_GAP.join(row).rstrip() for row in zip(*padded, strict=True)]
        return "\n".join([self._title, *lines, *self._notes(count)])

    def html(self) -> str:
        rows = list(zip(*self._columns, strict=True))
        head = "".join(_html_row("th", row) for row in rows[:2])
        body = "".join(_html_row("td", row) for row in rows[2:])
        notes = "".join(f"<p>{note}</p>" for note in self._notes(len(self._columns)))
        return (
            # Notebooks would take text between dollar signs for TeX.
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self._title)}</p>'
            f'<table style="white-space: pre"><thead>{head}</thead><tbody>{body}</tbody></table>'
            f"{notes}</div>"
        )

    def _take_rows(self, rows: object) -> None:
        import pyarrow as pa

        for batch in pa.RecordBatchReader.from_stream(rows):
            first = batch.slice(0, _MOST_ROWS - self._shown_count)
            for i, column in enumerate(self._columns):
                column += (_cell(_spell(value)) for value in first.column(i))
            self._shown_count += len(first)
            if self._shown_count == _MOST_ROWS:
                return

    def _notes(self, column_count: int) -> list[str]:
        left = {
            "row": self._row_count - self._shown_count,
            "column": self._column_count - column_count,
        }
        parts = [f"{n:,} more {noun}{'s' * (n > 1)}" for noun, n in left.items() if n]
        return [f"… {' and '.join(parts)}"] if parts else []


def _spell(value: pa.Scalar) -> str:
    """Not by Python's dates, which lack nanoseconds."""
    import pyarrow as pa

    if not value.is_valid:
        return "null"
    if pa.types.is_struct(value.type):
        fields = itertools.islice(enumerate(value.type), _CELL_LENGTH)
        return "{" + ", ".join(f"{field.name}: {_spell(value[i])}" for i, field in fields) + "}"
    if isinstance(value, pa.ListScalar):
        return "[" + ", ".join(map(_spell, value.values[:_CELL_LENGTH])) + "]"
    if pa.types.is_timestamp(value.type) and value.type.tz:
        return _spell(value.cast(pa.timestamp(value.type.unit))) + "Z"
    if isinstance(value, pa.BinaryScalar | pa.ExtensionScalar):  # strings too
        return repr(value.as_py()[:_CELL_LENGTH])
    text: str = value.cast(pa.string()).as_py()
    return text.rstrip("0").rstrip(".") if pa.types.is_timestamp(value.type) else text


def _cell(text: str) -> str:
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: _CELL_LENGTH + 1])
    return shown if len(shown) <= _CELL_LENGTH else shown[: _CELL_LENGTH - 1] + "…"


def _width(text: str) -> int:
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def _html_row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

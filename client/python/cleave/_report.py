"""What a job says of itself and of its input."""

from __future__ import annotations

from dataclasses import dataclass

from ._library import CReport


@dataclass(frozen=True, kw_only=True)
class Report:
    """The members from `input_bytes` on are set once the job has ended."""

    engine: str
    file_positions: bool
    """False where positions count decompressed or decoded bytes."""
    input_size: int | None
    compression: str
    encoding: str | None = None
    """That the input is decoded from."""
    format: str | None = None
    """None where a machine runs."""
    header: bytes | None
    title_rows: int = 0
    """Passed over in front of the header."""
    separator: bytes | None
    """This and the next three are the CSV dialect, fit for the keywords of those names."""
    quote: bytes | None = None
    """Empty where quotes are plain text."""
    quote_escape: bytes | None = None
    skip_spaces: bool = False
    fields: int | None
    input_bytes: int
    count: int
    """Of records, rows, parts or a transducer's output bytes."""
    bad_count: int
    """Of records that a check found, or that were skipped."""
    nulled_count: int = 0
    """Of a table's values that `invalid="null"` made nulls."""
    replaced_count: int = 0
    """Of the halves of surrogate pairs in a table's JSON strings, which became U+FFFD."""
    seconds: float
    summary: bytes | None
    carry: bytes | None


def report_from_c(report: CReport) -> Report:
    return Report(
        engine={1: "cpu", 2: "cuda"}.get(report.engine, "auto"),
        file_positions=report.file_positions,
        input_size=report.input_size if report.input_size >= 0 else None,
        compression=(report.compression or b"none").decode(),
        encoding=report.encoding and report.encoding.decode(),
        format=report.format and report.format.decode(),
        header=report.header.copy(),
        title_rows=report.title_rows,
        separator=report.dialect.separator.copy(),
        quote=report.dialect.quote.copy(),
        quote_escape=report.dialect.quote_escape.copy(),
        skip_spaces=report.dialect.skip_spaces,
        fields=report.fields or None,
        input_bytes=report.input_bytes,
        count=report.count,
        bad_count=report.bad_count,
        nulled_count=report.nulled_count,
        replaced_count=report.replaced_count,
        seconds=report.nanoseconds / 1e9,
        summary=report.summary.copy(),
        carry=report.carry.copy(),
    )


class Reported:
    """What a call returns for a whole job has that job's report. Its parts and batches do not."""

    report: Report

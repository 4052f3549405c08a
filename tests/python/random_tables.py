"""Random tables, and the CSV that holds them in each dialect."""

import csv
import dataclasses
import io
import re

from random_cells import KINDS, any_case

NULL_WORDS = ["", " ", "NA", "N/A", "#N/A", "NULL", "None"]
MYSQL_ESCAPES = {"\0": "0", "\n": "n", "\r": "r", "\t": "t", "\x1a": "Z"}


@dataclasses.dataclass
class Dialect:
    separator: str = ","
    quote: str = '"'
    quote_escape: str = ""
    escape: str = ""
    comment: str = ""
    skip_spaces: bool = False
    line_end: str = "\n"
    start: str = ""

    def flags(self):
        given = ["--header", *["--skip-spaces"] * self.skip_spaces]
        for name in ["separator", "quote", "quote_escape", "escape", "comment"]:
            if value := getattr(self, name):
                given += ["--" + name.replace("_", "-"), value]
        return given

    def escaped(self, text):
        special = {*MYSQL_ESCAPES, *self.separator, self.quote, self.escape}
        return "".join(self.escape + MYSQL_ESCAPES.get(c, c) if c in special else c for c in text)

    def field(self, random, text):
        if text is None:
            return self.escape + "N" if self.escape else ""
        if self.escape:
            inner = self.escaped(text)
            bare = inner if text else None
        else:
            inner = text.replace(self.quote_escape, 2 * self.quote_escape)  # no change if it is ""
            inner = inner.replace(self.quote, (self.quote_escape or self.quote) + self.quote)
            is_plain = text and text[0] != self.quote and not {*text} & {*self.separator, *"\r\n"}
            bare = text if is_plain else None
        if bare is None or (self.skip_spaces and text[0] == " ") or random.random() < 0.1:
            return self.quote + inner + self.quote
        return bare

    def row(self, fields):
        return (self.separator + " " * self.skip_spaces).join(fields) + self.line_end

    def framing(self, random):
        """What may stand between two rows: mostly nothing."""
        comment = self.comment and f"{self.comment} 5{self.quote} nails{self.line_end}"
        return random.choice([self.line_end, comment, *20 * [""]])

    def read_by_python(self, text):
        """The rows as Python's csv reads them, or None if it lacks this dialect."""
        if len(self.separator) > 1 or self.quote_escape or self.escape or self.comment:
            return None
        rows = csv.reader(
            io.StringIO(text.removeprefix(self.start).replace("\0", "\ufffe"), newline=""),
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=self.skip_spaces,
            strict=True,
        )
        return [[field.replace("\ufffe", "\0") for field in row] for row in rows if row]


DIALECTS = {
    "plain": Dialect(),
    "excel": Dialect(line_end="\r\n", start="\ufeff"),
    "semicolons": Dialect(separator=";", line_end="\r\n"),
    "tabs": Dialect(separator="\t"),
    "old mac": Dialect(line_end="\r"),
    "single quotes": Dialect(separator="|", quote="'"),
    "hive": Dialect(separator="\x01", comment="#"),
    "two bars": Dialect(separator="||"),
    "long separator": Dialect(separator="<~|~>", comment="//", line_end="\r\n"),
    "spark": Dialect(quote_escape="\\"),
    "mysql": Dialect(separator="\t", escape="\\"),
    "escaped commas": Dialect(escape="\\", line_end="\r\n"),
    "spaced": Dialect(skip_spaces=True),
}


def encode(text):
    return text.encode(errors="surrogateescape")


def draw_cell(random, kind):
    """A text of None is a bare null."""
    if random.random() < 0.05:
        return None, None
    if kind.type in ("string", "binary"):
        return kind.draw(random)
    if random.random() < 0.05:
        return any_case(random, random.choice(NULL_WORDS)), None
    text, value = kind.draw(random)
    return random.choice([f" {text}  ", f"{text}\t", *10 * [text]]), value


@dataclasses.dataclass
class Row:
    cells: list  # of (text, value)
    reason: str | None = None  # why it is bad
    is_whole: bool = True  # whether --invalid null keeps it
    text: str = ""
    line: int = 0


class RandomTable:
    """Its first column numbers the rows, so that none is blank or a comment."""

    def __init__(self, random, dialect, row_count, kinds=None):
        self.random, self.dialect = random, dialect
        self.kinds = kinds or random.sample(KINDS, random.randint(2, 9))
        self.names = ["id", *(f"c{i}" for i in range(len(self.kinds)))]
        self.rows = [self.draw_row(number) for number in range(row_count)]
        for place, kind in enumerate(self.kinds, 1):
            if kind.witness:
                random.choice(self.rows).cells[place] = kind.witness

    def draw_row(self, number):
        return Row([(str(number), number), *(draw_cell(self.random, kind) for kind in self.kinds)])

    def draw_bad_row(self):
        row = self.draw_row(-1)
        misfits = [(place, kind) for place, kind in enumerate(self.kinds, 1) if kind.misfit]
        fault = self.random.choice(["short", "long", "quote", *3 * ["value"] * bool(misfits)])
        if fault == "value":
            place, kind = self.random.choice(misfits)
            row.cells[place] = kind.misfit, None
            return Row(row.cells, "utf8" if kind.type == "string" else "type")
        words = [("word", None)] * len(row.cells)  # they would make every column text
        if fault == "quote":
            return Row(words, "quote", is_whole=False)
        return Row(words[1:] if fault == "short" else words * 2, "fields", is_whole=False)

    def add_bad_rows(self, count):
        for _ in range(count):
            self.rows.insert(self.random.randint(0, len(self.rows)), self.draw_bad_row())

    def flags(self):
        given = zip(self.names[1:], self.kinds, strict=True)
        types = [f"--type={name}={kind.type}" for name, kind in given if not kind.witness]
        return self.dialect.flags() + types

    def write(self):
        """Gives the file's bytes, and notes each row's text and line."""
        dialect = self.dialect
        pieces, line = [dialect.start + dialect.row(self.names)], 2
        for row in self.rows:
            fields = [dialect.field(self.random, text) for text, _ in row.cells]
            if row.reason == "quote":
                fields[-1] = f"{dialect.quote}a{dialect.quote}b"
            row.text, row.line = dialect.row(fields), line
            pieces.append(row.text + dialect.framing(self.random))
            line += len(re.findall("\r\n|\r|\n", pieces[-1]))
        text = "".join(pieces)
        if not any(row.reason for row in self.rows) and (rows := dialect.read_by_python(text)):
            assert rows[1:] == [[text or "" for text, _ in row.cells] for row in self.rows]
        return encode(text)

    def columns(self, rows=None):
        types = ["int64", *(kind.type for kind in self.kinds)]
        return [
            (name, kind, [row.cells[place][1] for row in (self.rows if rows is None else rows)])
            for place, (name, kind) in enumerate(zip(self.names, types, strict=True))
        ]

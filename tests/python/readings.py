"""Inputs that releases read in different ways, and the summaries and carries that one made.

Run it with a release's own package to record that: readings.py > released/readings/VERSION.json
"""

import json
import tempfile
import warnings
from pathlib import Path

import cleave
from interfaces import halves

CSV, HEADER = {"format": "csv"}, {"format": "csv", "header": True}
TO_TSV = {"machine": "csv-to-tsv", "separator": ","}
STRAY = 'a,b\n1,"open\n2,x\n3,"y"z\n4,w\n'
ADDRESSES = "id;to\n" + '7;"A, 2\nB, C"\n' * 3

# By the file's name.
SPLITS = {
    "stray-quote": (STRAY, HEADER),
    "semicolons": (ADDRESSES, CSV),
    "tie": ('a,b;c\nd,"e\n";f\ng,h;i\n', CSV),
    "tie-with-tab": ('a,b\tc\nd,e\t"\nf,g\t"\n', CSV),
    "x.csv": ('1,"a\nb"\n2,c\n', {}),
    "x.json": ("[\n 1,\n 2\n]\n", {}),
    "title": ("Report,2024,\na,b,c\n1,2,3\n", HEADER),
    "plain-title": ("Report\n\na,b,c\n1,2,3\n4,5,6\n", HEADER),
    "plain-quotes": ('i\tt\n1\t"a\n2\t12" b\n3\tc\n', HEADER),
    "backslash-quotes": ('i,t\n1,"a \\""\n2,b\n3,"\\"c"\n', HEADER),
    "spaces": ('a, b\n1, "x\ny"\n2, z\n', CSV),
    "escape": ('1,\\N\n2,"a\\"\nb"\n3,c\\\nd\n', {**CSV, "escape": "\\"}),
    "blank-last-line": ("a\nb\nc\nd\n\n", {"format": "lines", "lines_per_record": 2}),
    "blank-last-group": ("a\nb\n\n\n", {"format": "lines", "lines_per_record": 2}),
    "indented": ('[\n {"a": 1},\n 2\n]\n', {"format": "jsonl"}),
    "record-separators": ('\x1e{"a":1}\n\x1e2\n', {"format": "json"}),
}
TRANSDUCTIONS = {
    "stray-quote": (STRAY, TO_TSV),
    "escape": ('1,\\N,"a\\tb"\n\\n,\\0\n', {**TO_TSV, "escape": "\\"}),
    "one-column": ("5\n\n7\n\n", TO_TSV),
    "spaces": ('a, "b" \n1, "x,y"\n', TO_TSV),
    "trailing-separator": ("a,b\n1,2,\n3,4,\n", {**TO_TSV, "header": True, "fields": 2}),
}


def outcome(function, *arguments, **options):
    """The records or the output as text, or the kind of error."""
    try:
        result = function(*arguments, **options)
    except cleave.Error as error:
        return {"error": type(error).__name__}
    if isinstance(result, cleave.Records):
        return [record.decode() for record in result]
    return bytes(result).decode()


def read_halves(path, cut, summaries, options):
    ranges = zip(halves(path.read_bytes(), cut), cleave.combine(summaries), strict=False)
    return [outcome(cleave.records, path, range=r, carry=carry, **options) for r, carry in ranges]


def record_splits(folder):
    for name, (text, options) in SPLITS.items():
        path = folder / name
        path.write_bytes(text.encode())
        for cut in range(1, len(text)):
            try:
                made = [cleave.summarize(path, range=span, **options) for span in halves(text, cut)]
            except cleave.InputError:  # its head is refused
                break
            yield [name, cut, [s.hex() for s in made], read_halves(path, cut, made, options)]


def record_transductions():
    for name, (text, options) in TRANSDUCTIONS.items():
        data = text.encode()
        for cut in range(1, len(data)):
            try:
                carry = cleave.transduce(data[:cut], more=True, **options).report.carry
            except (cleave.UsageError, cleave.InputError):  # the piece is too short, or is bad
                continue
            rest = outcome(cleave.transduce, data[cut:], carry=carry, **options)
            yield [name, cut, carry.hex(), rest]


if __name__ == "__main__":
    warnings.simplefilter("ignore", cleave.InputWarning)
    with tempfile.TemporaryDirectory() as folder:
        kinds = {"summaries": record_splits(Path(folder)), "carries": record_transductions()}
        lists = {kind: ",\n".join(map(json.dumps, rows)) for kind, rows in kinds.items()}
    print("{" + ",\n".join(f'"{kind}": [\n{rows}\n]' for kind, rows in lists.items()) + "}")

"""Small files with their right tables. In a case's input each character stands for one byte."""

import decimal
import json
from pathlib import Path

import pytest

from table_command import arrow_type, assert_columns, from_file, pa, read, run, values_of

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("table_cases.jsonl").read_text().splitlines()
]
CHUNK_SIZES = [[], ["--chunk-size", 64], ["--chunk-size", 97]]


def expected_values(kind, values):
    """JSON holds as text what it has no type for."""
    if kind == "date" or kind.startswith("timestamp"):
        naive = arrow_type(kind.replace("(utc)", "").replace(",utc", ""))
        return values_of(pa.array(values, pa.string()).cast(naive))
    parse = {"float64": float, "decimal": decimal.Decimal}.get(kind.split("(")[0])
    return [parse(value) if parse and value is not None else value for value in values]


@pytest.fixture
def arguments(case, engine, save, tmp_path, monkeypatch):
    for name, text in case["files"].items():
        save(text.encode("latin-1"), name)
    monkeypatch.chdir(tmp_path)
    return ["--engine", engine, *case["args"]]


def cases_with(key):
    chosen = [case for case in CASES if key in case]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["name"])


@cases_with("columns")
def test_table(case, arguments):
    columns = [
        (column["name"], column["type"], expected_values(column["type"], column["values"]))
        for column in case["columns"]
    ]
    for flags in CHUNK_SIZES:
        assert_columns(read(*flags, *arguments), columns)
    run("-o", "out.arrow", *arguments)
    assert_columns(from_file("out.arrow"), columns)
    schema = run("--schema", *arguments).stdout.decode()
    assert schema == "".join(f"{name}\t{kind}\n" for name, kind, _ in columns)


@cases_with("exit")
def test_error(case, arguments):
    for flags in CHUNK_SIZES:
        message = run("-o", "out.arrow", *flags, *arguments, status=case["exit"]).stderr
        assert all(words in message for words in case["says"]), message
        assert not Path("out.arrow").exists()

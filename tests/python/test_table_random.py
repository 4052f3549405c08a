"""Seeded random tables through the command, against Python's csv, float, datetime and decimal."""

import datetime
import gzip
import re
from random import Random

import pytest

import cleave
from random_cells import KINDS, near_tie, nearest_float32
from random_tables import DIALECTS, RandomTable, encode
from table_command import assert_columns, from_file, from_stream, read, run

each_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)


@pytest.fixture
def random(request):
    """Each test has a seed of its own, which is the same for both engines."""
    return Random(re.sub("cpu|cuda", "", request.node.name))


def draw_chunk_size(random):
    return ["--chunk-size", int(64 * 2 ** random.uniform(0, 9))]


@each_dialect
def test_all_types_at_any_chunk_size(dialect, engine, random, save, tmp_path):
    table = RandomTable(random, dialect, 150, KINDS)
    flags = ["--engine", engine, *table.flags(), save(table.write())]
    for size in [64, 1000, 4096]:
        assert_columns(read("--chunk-size", size, *flags), table.columns())
    run("-o", tmp_path / "out.arrow", *flags)
    assert_columns(from_file(tmp_path / "out.arrow"), table.columns())


@each_dialect
def test_files_pipes_and_gzip(dialect, engine, random, save):
    for row_count in [1, 7, 64, 65, 300]:
        table = RandomTable(random, dialect, row_count)
        data = random.choice([bytes, gzip.compress])(table.write())
        flags = ["--engine", engine, *draw_chunk_size(random), *table.flags()]
        assert_columns(read(*flags, save(data)), table.columns())
        assert_columns(read(*flags, input=data), table.columns())


@pytest.mark.parametrize("name", ["plain", "excel", "semicolons", "tabs", "spark", "spaced"])
def test_dialect_is_found(name, engine, random, save):
    table = RandomTable(random, DIALECTS[name], 200, [kind for kind in KINDS if kind.witness])
    assert_columns(read("--engine", engine, save(table.write())), table.columns())


def test_many_rows_in_one_chunk(engine, random, save):
    table = RandomTable(random, DIALECTS["plain"], 997, KINDS)
    header, rows = table.write().split(b"\n", 1)
    given = read("--engine", engine, *table.flags(), save(header + b"\n" + rows * 12))
    assert_columns(given, table.columns(table.rows * 12))


@each_dialect
def test_chosen_columns(dialect, engine, random, save):
    table = RandomTable(random, dialect, 50, KINDS)
    columns = random.sample(table.columns(), 4)
    flags = ["--columns", ",".join(name for name, _, _ in columns), *draw_chunk_size(random)]
    assert_columns(read("--engine", engine, *flags, *table.flags(), save(table.write())), columns)


@each_dialect
@pytest.mark.parametrize("invalid", ["skip", "null"])
def test_bad_rows_are_set_aside(dialect, invalid, engine, random, save, tmp_path):
    for chunk_size in [["--chunk-size", 64], draw_chunk_size(random), []]:
        table = RandomTable(random, dialect, 80)
        table.add_bad_rows(12)
        path, rejects = save(table.write()), tmp_path / "rejects"
        flags = ["--invalid", invalid, "--rejects", rejects, "--explain", *chunk_size]
        ending = run("--engine", engine, *flags, *table.flags(), path)

        bad = [row for row in table.rows if row.reason]
        lost = [row for row in bad if invalid == "skip" or not row.is_whole]
        kept = [row for row in table.rows if row not in lost]
        assert_columns(from_stream(ending.stdout), table.columns(kept))
        assert rejects.read_bytes() == encode("".join(row.text for row in lost))
        explained = re.findall(rf"^{path}:(\d+): (\w+): ", ending.stderr, re.MULTILINE)
        assert explained == [(str(row.line), row.reason) for row in lost]
        for words, count in [("skipped", len(lost)), ("nulled", len(bad) - len(lost))]:
            assert re.findall(rf"{words} (\d+) ", ending.stderr) == [str(count)] * (count > 0)


@each_dialect
def test_first_bad_row_fails_the_job(dialect, engine, random, save):
    for _ in range(4):
        table = RandomTable(random, dialect, 60)
        table.add_bad_rows(3)
        data = table.write()
        first = next(row for row in table.rows if row.reason)
        flags = ["--engine", engine, *draw_chunk_size(random), *table.flags()]
        path = save(data)
        assert f"{path}: line {first.line}: " in run(*flags, path, status=1).stderr
        assert f"line {first.line}: " in run(*flags, input=data, status=1).stderr


DAY = datetime.date(2024, 2, 3)
MIDNIGHT = (DAY - datetime.date(1970, 1, 1)).days * 86400 * 10**6


@pytest.mark.parametrize(
    ("usual", "late", "kind", "values"),
    [
        ("7", "0.5", "float64", (7.0, 0.5)),
        ("7", "x", "string", None),
        ("7", "007", "string", None),
        ("7", str(2**63), "string", None),
        ("0.50", str(2**53 + 1), "string", None),
        ("NA", "3", "int64", (None, 3)),
        ("NA", "Norway", "string", None),
        ("", "true", "bool", (None, True)),
        ("true", "1", "string", None),
        ("1.200", "1.234,5", "float64", (1200.0, 1234.5)),
        ("1.200", "0.5", "float64", (1.2, 0.5)),
        ("2024-02-03", "2023-02-29", "string", None),
        ("2024-02-03", "1970-01-01 0:01", "timestamp", (MIDNIGHT, 60 * 10**6)),
        ("2024-02-03", "1970-01-01 0:00:00.0000001", "timestamp(ns)", (MIDNIGHT * 1000, 100)),
        ("2024-02-03T00:00Z", "2024-02-03T00:00", "string", None),
        ("3/2/2024", "13/2/2024", "date", (DAY, DAY.replace(day=13))),
        ("2/3/2024", "2/13/2024", "date", (DAY, DAY.replace(day=13))),
    ],
)
def test_late_value_sets_the_type(usual, late, kind, values, engine, save):
    """It stands far behind the sample, so read_csv, which guesses from that, must start over.

    Where `values` is None, they are the texts.
    """
    count = 50_000
    data = ("k;v\n" + f"k1;{usual}\n" * count + f"k2;{late}\nk3;{usual}\n").encode()
    usual, late = values or (usual, late)
    flags = ["--engine", engine, "--chunk-size", "32K", "--columns", "v"]
    path = save(data)
    guessed = cleave.read_csv(path, engine=engine, chunk_size=32768, columns=["v"]).to_arrow()
    for table in [read(*flags, path), read(*flags, input=data), guessed]:
        assert table.num_rows == count + 2
        assert_columns(table.slice(count - 1), [("v", kind, [usual, late, usual])])
        assert table["v"].slice(0, count).unique().to_pylist() == table["v"][-1:].to_pylist()


@pytest.mark.parametrize(("width", "nearest"), [(64, float), (32, nearest_float32)])
def test_long_floats_next_to_ties(width, nearest, engine, random, save):
    texts = [random.choice(["", "-"]) + near_tie(random, width) for _ in range(3000)]
    path = save("\n".join(["x", *texts]).encode())
    flags = ["--engine", engine, *["--type", "x=float32"] * (width == 32), path]
    for size in ["700", "1M"]:
        given = read("--chunk-size", size, *flags)
        assert_columns(given, [("x", f"float{width}", [nearest(text) for text in texts])])

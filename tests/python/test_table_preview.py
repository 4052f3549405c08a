"""What `cleave table` shows on a terminal."""

import contextlib
import fcntl
import os
import struct
import subprocess
import termios
import tty
from random import Random

import pytest

from random_cells import draw_bits, float_from_bits
from table_command import command


@pytest.fixture
def preview(save):
    def shown(text, *flags, width=200, status=0):
        """The lines on the screen."""
        path = save(text.encode(errors="surrogateescape"))
        screen, terminal = os.openpty()
        tty.setraw(terminal)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        with subprocess.Popen(command(*flags, path), stdout=terminal) as process:
            os.close(terminal)
            output = b""
            with contextlib.suppress(OSError):  # EIO is a terminal's end
                while piece := os.read(screen, 65536):
                    output += piece
        os.close(screen)
        assert process.returncode == status
        return output.decode().split("\n")[:-1]

    return shown


def cells_of(lines):
    """Of a table of one column."""
    return [line.strip() for line in lines[3:-1]]


def test_columns_line_up(preview):
    text = "id,name,price,day,ok\n1,Zoe\u0308,1234.50,2024-01-13,true\n20,日本語の本,,1 Feb 0999,\n"
    assert preview(text) == [
        "   id  name          price  day         ok",
        "int64  string      float64  date        bool",
        "-----  ----------  -------  ----------  ----",
        "    1  Zoe\u0308          1234.5  2024-01-13  true",
        "   20  日本語の本     null  0999-02-01  null",
        "(2 rows, 5 columns)",
    ]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("int8", {"-128": "-128"}),
        ("int16", {"-32768": "-32768"}),
        ("int32", {"+2147483647": "2147483647"}),
        ("uint64", {str(2**64 - 1): str(2**64 - 1)}),
        ("float32", {"0.1": "0.1", "16777217": "16777216.0", "1e-45": "1e-45"}),
        (
            "float64",
            {"NaN": "nan", "-Infinity": "-inf", "-0": "-0.0", "1e15": "1000000000000000.0"},
        ),
        ("decimal(6,2)", {"12.5": "12.50", "-.05": "-0.05", "0": "0.00"}),
        ("decimal(38,0)", {"9" * 38: "9" * 38}),
        ("decimal(38,38)", {"-." + "9" * 38: "-0." + "9" * 38}),
        ("date", {"0001-01-01": "0001-01-01", "31.12.9999": "9999-12-31"}),
        ("timestamp", {"1969-12-31T23:59:59.25": "1969-12-31 23:59:59.250"}),
        ("timestamp(utc)", {"2024-03-31 1:30+02": "2024-03-30 23:30:00Z"}),
        ("timestamp(ns)", {"1700-01-01 0:00:00.0000001": "1700-01-01 00:00:00.000000100"}),
        ("string", {'""': '""', "null": '"null"', "a ": '"a "', "": "null"}),
        ("string", {'"a\r\n\tb"': r"a\r\n\tb", "\x1b[2J\0\x7f": r"\x1b[2J\x00\x7f"}),
        ("string", {"\x9b2J": r"\u009b2J", "a\u202eb\u2028": r"a\u202eb\u2028"}),
        ("string", {"x" * 42: "x" * 42, "y" * 43: "y" * 39 + "...", "本" * 22: "本" * 19 + "..."}),
        ("string", {"e" + "\u0301" * 999: "e" + "\u0301" * 124 + "..."}),
        ("binary", {"é\udcff": r"\xc3\xa9\xff"}),
    ],
)
def test_values(kind, cells, preview):
    text = "k,v\n" + "".join(f"x,{cell}\n" for cell in cells)
    lines = preview(text, "--header", "--separator", ",", "--columns", "v", "--type", f"v={kind}")
    assert lines[1].strip() == kind and cells_of(lines) == list(cells.values())


def test_floats_are_as_short_as_in_python(preview):
    random = Random(1)
    values = [2.0**power for power in range(-1074, 1024)]
    values += [float_from_bits(draw_bits(random, 64), 64) for _ in range(902)]
    values += [round(random.random(), 9) * 10.0 ** random.randint(-6, 18) for _ in range(1000)]
    rows = [values[start : start + 200] for start in range(0, len(values), 200)]
    text = "".join(",".join(f"{value:.20e}" for value in row) + "\n" for row in rows)
    lines = preview(text, "--no-header", width=10_000)
    assert [line.split() for line in lines[3:-1]] == [list(map(repr, row)) for row in rows]


def test_names_cannot_steer_the_terminal(preview):
    assert preview("\x1b[31mred\x07\ntext\n")[0] == r"\x1b[31mred\x07"


def test_columns_that_do_not_fit_are_counted(preview):
    text = "a,b,c\nx,y,z\n"
    assert preview(text, width=22)[3:] == ["x       y       z", "(1 row, 3 columns)"]
    assert preview(text, width=21)[3:] == [
        "x       y",
        "(1 row, 2 of 3 columns; see --schema and --columns)",
    ]
    assert preview(text, width=2)[3] == "x"


def test_tables_without_rows(preview):
    assert preview("") == ["(0 rows, 0 columns)"]
    assert preview("a\n") == ["a", "string", "------", "(0 rows, 1 column)"]


def numbers(count):
    return "n\n" + "".join(f"{n}\n" for n in range(count))


@pytest.mark.parametrize(("count", "total"), [(20, "20 rows"), (21, "first 20 rows")])
def test_first_rows_of_many_batches(count, total, preview):
    lines = preview(numbers(count).replace("\n", " " * 30 + "\n"), "--chunk-size", 64)
    assert cells_of(lines) == [str(n) for n in range(20)] and lines[-1] == f"({total}, 1 column)"


def test_job_stops_unless_rejects_are_wanted(preview, tmp_path):
    text, flags = numbers(200), ["--type", "n=int8", "--chunk-size", 64]
    lines = preview(text, *flags)  # 128 would fail the job
    assert preview(text, *flags, "--invalid", "skip", "--rejects", tmp_path / "bad") == lines
    assert (tmp_path / "bad").read_text().split() == [str(n) for n in range(128, 200)]


def test_rows_in_front_of_a_bad_one_are_shown(preview):
    lines = preview(numbers(2) + "300\n", "--type", "n=int8", status=1)
    assert cells_of(lines) == ["0", "1"] and lines[-1] == "(first 2 rows, 1 column)"


def test_nested_columns(preview):
    text = (
        '{"user":{"name":"Zoë","geo":{"lat":1.5}},"tags":["a b",null],"any":{"k":1}}\n'
        '{"user":{"name":"' + "long " * 9 + '"},"tags":[],"any":"x"}\n{}\n'
    )
    assert preview(text) == [
        "user                                        tags           any",
        "struct<name:string,geo:struct<lat:float...  list<string>   json",
        "------------------------------------------  -------------  -------",
        '{name: "Zoë", geo: {lat: 1.5}}              ["a b", null]  {"k":1}',
        '{name: "long long long long long long l...  []             "x"',
        "null                                        null           null",
        "(3 rows, 3 columns)",
    ]

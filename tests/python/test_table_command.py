"""The flags of `cleave table`, where its output goes, and its limits."""

import datetime
import io
import lzma
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from table_command import assert_columns, command, from_file, from_stream, pa, polars, read, run

PEOPLE = b'id,"last, first",a=b\n1,"Lee, Ann",2\n'


def assert_cut_short(stream):
    with pytest.raises((pa.ArrowInvalid, OSError)):
        pa.ipc.open_stream(stream).read_all()
    with pytest.raises((polars.exceptions.PolarsError, OSError)):
        polars.read_ipc_stream(io.BytesIO(stream))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--range", "0:1", "a.csv", "b.csv"], "one input"),
        (["--columns", '"open'], "CSV row"),
        (["--names", '"a"b'], "CSV row"),
        (["--type", "id"], "NAME=TYPE"),
        (["--type", "id=integer"], "int64"),
        (["--type", "id=decimal(39,0)"], "38"),
        (["--decimal", ";"], "--decimal"),
        (["--date-order", "ymd"], "dmy"),
        (["--date-format", "%Y-%j"], "--date-format"),
        (["--header", "--no-header"], "--no-header"),
        (["--invalid", "drop"], "null"),
        (["--rejects", "/dev/null"], "--invalid"),
        (["--schema", "--invalid", "skip", "--rejects", "/dev/null"], "--schema"),
        (["--format", "lines"], "CSV"),
        (["--spans"], "not a flag of table"),
    ],
)
def test_misuse_names_the_cause(arguments, words):
    ending = run(*arguments, input=PEOPLE, status=2)
    assert words in ending.stderr and not ending.stdout


def test_lists_are_csv_rows():
    assert read("--columns", ' "last, first" , id ', input=PEOPLE).to_pydict() == {
        "last, first": ["Lee, Ann"],
        "id": [1],
    }
    assert read("--columns", "a=b", "--columns", "id", input=PEOPLE).column_names == ["a=b", "id"]
    assert read("--names", '"5"" nail",,x', input=PEOPLE).column_names == [
        '5" nail',
        "column2",
        "x",
    ]


def test_types_by_name_and_for_the_rest():
    given = read("--type", "*=binary", "--type=a=b=float32", "--type", "id=bool", input=PEOPLE)
    assert_columns(
        given,
        [
            ("id", "bool", [True]),
            ("last, first", "binary", [b"Lee, Ann"]),
            ("a=b", "float32", [2.0]),
        ],
    )


def test_json_is_not_taken_for_csv(save):
    data = b"[id],name\n1,Ann\n"
    assert "--format csv" in run("--header", input=data, status=2).stderr
    assert read("--format", "csv", input=data) == read(save(data, "t.csv"))


@pytest.mark.parametrize(
    "flag",
    [
        "--header",
        "--no-header",
        "--names=a",
        "--pad",
        "--null=x",
        "--decimal=,",
        "--thousands",
        "--empty=keep",
        "--separator=;",
        "--quote=none",
        "--comment=#",
        "--fields=1",
    ],
)
def test_flags_of_csv_do_not_go_with_json(save, flag):
    data = b'{"a":1}\n'
    refusal = flag.partition("=")[0] + " does not go with"
    assert refusal in run(flag, input=data, status=2).stderr
    assert refusal in run(flag, save(data, "t.jsonl"), status=2).stderr
    assert refusal in run(flag, "--format", "json", input=data, status=2).stderr


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        ("sep=;\r\ntown;price\r\nKöln;1\u202f234,5\r\n".encode(), []),
        ("town;price\nKöln;1.234,5\n".encode("latin-1"), ["--encoding", "latin-1"]),
        ("town\tprice\r\nKöln\t1,234.5\r\n".encode("utf-16"), []),
        (lzma.compress("town|price\nKöln|1.2345E+03".encode()), []),
        ("Made on Monday\ntown,price\nKöln,1234.5\n".encode(), ["--skip-lines", 1]),
        ("town   price\nKöln  1234.5\n".encode(), ["--separator", " ", "--skip-spaces"]),
    ],
    ids=["sep line", "latin-1", "utf-16", "xz", "skipped line", "aligned"],
)
def test_files_as_people_save_them(data, flags, engine):
    given = read("--engine", engine, *flags, input=data)
    assert given.to_pydict() == {"town": ["Köln"], "price": [1234.5]}


def test_names_must_be_text_but_not_what_stands_between_them():
    for data, flags in [
        (b"a\xfeb\n1\xfex\n", ["--separator", r"\xfe"]),
        (b"\xfea\xfe,\xfeb\xfe\n1,\xfex\xfe\n", ["--separator", ",", "--quote", r"\xfe"]),
    ]:
        assert read(*flags, input=data).to_pydict() == {"a": [1], "b": ["x"]}
    assert "UTF-8" in run("--separator", r"\xa9", input="aéb\n".encode(), status=1).stderr
    assert "NUL" in run("--escape", "\\", input=b"a\\0x,b\n", status=1).stderr


def test_names_replace_a_header_unless_there_is_none():
    ending = run("--names", "x,y", input=b"a,b\nc,d\n")
    assert from_stream(ending.stdout).to_pydict() == {"x": ["c"], "y": ["d"]}
    assert "--no-header" in ending.stderr  # as the first row could be data
    assert read("--names", "x,y", "--no-header", input=b"a,b\nc,d\n")["x"].to_pylist() == ["a", "c"]
    assert read("--header", input=b"1,2\n3,4\n").to_pydict() == {"1": [3], "2": [4]}


@pytest.mark.parametrize(
    ("flags", "text", "kind", "values"),
    [
        (["--null", "-", "--null", "?"], "-\n?\n3", "int64", [None, None, 3]),
        (["--null", "-"], "-\nNA\n3", "string", [None, "NA", "3"]),
        (["--decimal", ","], "1,200\n3", "float64", [1.2, 3.0]),
        (["--decimal", "."], "1.200\n3", "float64", [1.2, 3.0]),
        (["--decimal", ".", "--thousands"], "1,200\n3", "int64", [1200, 3]),
        (["--date-order", "dmy"], "03/04/2024", "date", [datetime.date(2024, 4, 3)]),
        (["--date-format", "%Y%m%d %I%p"], "19700101 01PM", "timestamp", [13 * 3600 * 10**6]),
    ],
)
def test_flags_settle_values(flags, text, kind, values, engine):
    data = "".join(f"{line};x\n" for line in ["v", *text.split("\n")]).encode()
    flags = ["--engine", engine, "--header", "--separator", ";", "--columns", "v", *flags]
    assert_columns(read(*flags, input=data), [("v", kind, values)])


def test_given_type_does_not_settle_an_unclear_value(engine):
    for kind, text in [("date", "03/04/2024"), ("int64", "1.200")]:
        data = f"k;v\nx;{text}\n".encode()
        ending = run("--engine", engine, "--type", f"v={kind}", input=data, status=1)
        assert "line 2" in ending.stderr and text in ending.stderr


@pytest.mark.parametrize("kind", ["float32", "float64", "decimal(12,3)"])
def test_thousands_does_not_make_a_fraction_a_group(kind, engine):
    flags = ["--engine", engine, "--type", f"v={kind}", "--thousands"]
    clear = b"k;v\na;1.299,5\nb;1 250\nc;1.250.000\nd;0,250\n"
    assert read(*flags, input=clear)["v"].to_pylist() == [1299.5, 1250, 1250000, 0.25]
    for text, value in (b"1,250", 1.25), (b"-1.250", -1250):
        data = clear + b"e;" + text
        assert run(*flags, input=data, status=1).stderr.endswith("; give --decimal\n")
        assert read(*flags, "--decimal", ",", input=data)["v"][-1].as_py() == value


@pytest.mark.parametrize(
    ("kind", "text", "flags", "advice"),
    [
        ("date", "03/04/2024", [], "; give --date-order"),
        ("date", "13/04/2024", ["--date-order", "mdy"], "; it fits the other --date-order"),
        ("date", "04/13/2024", ["--date-order", "dmy"], "; it fits the other --date-order"),
        ("date", "13/13/2024", [], ""),
        ("int64", "1,200", [], "; give --thousands or --decimal"),
        ("float64", "1,5", [], "; it fits another --decimal"),
    ],
)
def test_advice_names_a_flag_that_helps(kind, text, flags, advice):
    ending = run("--type", f"v={kind}", *flags, input=f'k,v\nx,"{text}"\n'.encode(), status=1)
    assert ending.stderr.endswith(f"found '{text}'{advice}\n")


def test_value_that_changes_a_type_is_not_blamed(engine, save):
    path = save(b"a,b\n" + b"1,2\n" * 50_000 + b"x,y\n")
    ending = run("--engine", engine, "--type", "b=int64", path, status=1)
    assert ending.stderr.endswith("expected int64 in column 'b', found 'y'\n")


def test_each_warning_is_one_line(engine):
    data = b"day;qty\n03/04/2024;1.200\n;\nday;qty\n05/06/2024;3\n"
    ending = run("--engine", engine, input=data)
    assert from_stream(ending.stdout).num_rows == 2
    lines = ending.stderr.splitlines()
    assert len(lines) == 3 and all(line.startswith("cleave: warning: ") for line in lines)
    for flag in ["--date-order", "--thousands", "--empty keep"]:
        assert sum(flag in line for line in lines) == 1


def test_empty_keep_keeps_separators_but_no_second_header(engine):
    given = read("--engine", engine, "--empty", "keep", input=b"a,b\n1,2\n,\na,b\n3,4\n")
    assert given.to_pydict() == {"a": [1, None, 3], "b": [2, None, 4]}


def test_ranges_hold_each_row_once(engine, save):
    data = b"n,note\n" + b"".join(b'%d,"like\n9,a row"\n' % n for n in range(100))
    flags = ["--engine", engine, save(data)]
    parts = [read("--range", f"{start}:211", *flags) for start in range(0, len(data), 211)]
    assert pa.concat_tables(parts) == read(*flags)


@pytest.mark.parametrize("flags", [[], ["--quote", "none"], ["--quoting", "line"]])
@pytest.mark.parametrize("count", [300, 30_000])
def test_range_that_looks_back_keeps_its_types(flags, count, engine, save):
    path = save(b"day,n\n" + b"2024-02-03,7\n" * count)
    given = read("--engine", engine, "--range", f"{13 * count - 100}:13", *flags, path)
    assert given.to_pydict() == {"day": [datetime.date(2024, 2, 3)], "n": [7]}


def test_schema_keeps_each_column_on_one_line():
    ending = run("--schema", input='"a\tb","c\r\nd",é\n1,x,0.5\n'.encode())
    assert ending.stdout.decode() == "a\\x09b\tint64\nc\\x0d\\x0ad\tstring\né\tfloat64\n"


@pytest.mark.parametrize("count", [1, 30_000])
@pytest.mark.parametrize(
    ("last", "status"),
    [
        *[(row, 0) for row in (b"1\n", b"1,2,3\n", b'1,"a"b\n', b"1,300\n")],
        *[(row, 1) for row in (b'1,"open\n', b"1,00000000000000002\n")],
    ],
)
def test_schema_ends_alike_at_any_size(last, status, count, engine, save):
    data = b"a,b\n" + b"10,20\n" * count + last
    flags = ["--engine", engine, "--schema", "--type", "b=int8", "--max-record-size", 16]
    for ending in run(*flags, save(data), status=status), run(*flags, input=data, status=status):
        assert ending.stdout == (b"" if status else b"a\tint64\nb\tint8\n")


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (b"1,a\n2,b\n", ["--type", "*=string"]),
        (b"1.5,a\n2,b\n", []),
        (b"1,a\n2.5,b\n", []),
        (b"1,a\n", []),
        (b"02134,a\n10001,b\n", []),
        (b"a,03/04/2024\nb,05/06/2024\n", []),
        (b"a;1,5\nb;x\n", []),
    ],
)
def test_header_that_holds_a_value_gets_a_warning(data, flags):
    warning = run(*flags, input=data).stderr
    assert "line 1" in warning and "--no-header" in warning and " --header" in warning
    assert "header" not in run(*flags, "--header", input=data).stderr


def test_header_of_words_gets_no_warning():
    assert not run(input=b"inf,NA,,e,-,.,q1,1st,May\n" + b"a," * 8 + b"a\n").stderr


@pytest.mark.parametrize(
    ("data", "flags", "advice"),
    [
        (b"price\n1,5\n2,25\n", [], "--separator ';'"),
        (b"price\r\n1,234.50\r\n2,000.25\r\n", [], "--separator ';'"),
        (b"id,name\n1,Ann\n2,Doe, Bob\n", [], "quote a value"),
        (b"1,2\n3,4\n5,6,7\n", ["--no-header"], "--fields"),
    ],
)
def test_advice_for_a_row_that_is_too_wide(data, flags, advice):
    assert advice in run(*flags, input=data, status=1).stderr


def test_padding_without_a_header_goes_by_the_widest_row(engine):
    given = read("--engine", engine, "--pad", "--no-header", input=b"1,2\n3,4\n5,6,7\n8\n")
    assert list(given.to_pydict().values()) == [
        [1, 3, 5, 8],
        [2, 4, 6, None],
        [None, None, 7, None],
    ]


def test_empty_input_is_a_table_of_nothing(engine, tmp_path):
    run("--engine", engine, "-o", tmp_path / "out")
    assert read("--engine", engine).shape == from_file(tmp_path / "out").shape == (0, 0)
    assert run("--engine", engine, "--schema").stdout == b""


def test_stats_count_rows():
    assert "\nrows: 1\n" in run("--stats", input=PEOPLE).stderr


def test_only_a_named_file_gets_the_file_format(tmp_path):
    with open(tmp_path / "out", "wb") as output:
        subprocess.run(command(), input=PEOPLE, stdout=output, check=True)
    stream = (tmp_path / "out").read_bytes()
    assert from_stream(stream).num_rows == 1
    assert stream == run("-o", "/dev/stdout", input=PEOPLE).stdout


def test_input_is_not_replaced(save):
    path = save(PEOPLE)
    assert "overwrite" in run("-o", path, path, status=2).stderr
    assert path.read_bytes() == PEOPLE


def test_failed_job_leaves_no_table(engine, save, tmp_path):
    path, old = save(b"n\n" + b"1\n" * 1000 + b"300\n"), save(b"old", "out")
    flags = ["--engine", engine, "--type", "n=int8", "--chunk-size", 64, path]
    run("-o", old, *flags, status=1)
    assert sorted(os.listdir(tmp_path)) == ["data", "out"] and old.read_bytes() == b"old"
    stream = run(*flags, status=1).stdout
    assert pa.ipc.open_stream(stream).read_next_batch()["n"][0].as_py() == 1
    assert_cut_short(stream)


def test_killed_command_leaves_no_table():
    flags = ["--type", "*=int8", "--header", "--chunk-size", "4K"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command(*flags), **pipes) as process:
        process.stdin.write(b"a,b\n" + (b"1," + b" " * 1000 + b"2\n") * 300)
        stream = process.stdout.read(1)
        process.kill()
        stream += process.stdout.read()
    assert pa.ipc.open_stream(stream).schema.names == ["a", "b"]
    assert_cut_short(stream)


def wide_table(count):
    rows = [[f"c{i}" for i in range(count)], range(count), [f"{i}.5" for i in range(count)]]
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def test_most_columns(engine, save):
    given = read("--engine", engine, save(wide_table(16384)))
    assert_columns(given, [(f"c{i}", "float64", [float(i), i + 0.5]) for i in range(16384)])
    assert "16384" in run("--engine", engine, save(wide_table(16385)), status=1).stderr.replace(
        ",", ""
    )


def test_short_rows_of_a_wide_table_take_little_memory(serve, save):
    path = save(wide_table(4000) + b"1\n" * 3000 + b"x\n")
    with serve("--memory", "64M") as (_, socket):
        ending = run("--socket", socket, "--separator", ",", "--pad", "--schema", path)
    assert ending.stdout.startswith(b"c0\tstring\nc1\tfloat64\n")


@pytest.mark.parametrize(
    "rows",
    [
        [",".join([f"{row}.123456"] * 12_000) for row in range(3)],
        ["1,short", "2," + "long " * 400_000, "3,short"],
    ],
    ids=["wide", "long"],
)
def test_header_is_judged_by_a_row_longer_than_the_sample(rows, save):
    data = "\n".join(rows).encode()
    assert "--no-header" in run(save(data), status=1).stderr
    assert "--no-header" in run(input=data, status=1).stderr
    assert read("--no-header", "--columns", "column1", input=data).num_rows == 3


def test_abandoned_job_frees_its_worker(serve, save):
    """Each of these rows costs 16,384 cells, so that one chunk would take minutes."""
    path = save(wide_table(16384) + b"1\n" * 1_000_000)
    with serve("--workers", "1") as (_, socket):
        flags = ["--socket", socket, "--engine", "cpu", "--separator", ","]
        with pytest.raises(subprocess.TimeoutExpired):
            subprocess.run(command(*flags, "--pad", "--schema", path), timeout=1, check=False)
        subprocess.run(command(*flags, "--schema"), input=PEOPLE, timeout=20, check=True)


def test_row_of_60_mb(engine, save, tmp_path):
    text = 'a line, with "quotes" and é\n' * 2_000_000
    field = text.replace('"', '""').encode()
    assert len(field) > 60_000_000
    path = save(b'n,text,x\n1,first,0.5\n2,"' + field + b'",1\n3,last,2\n')
    run("--engine", engine, "-o", tmp_path / "out", path)
    expected = pa.table({"n": [1, 2, 3], "text": ["first", text, "last"], "x": [0.5, 1, 2]})
    assert from_file(tmp_path / "out").equals(expected)
    message = run("--engine", engine, "--max-record-size", "32M", path, status=1).stderr
    assert "line 3" in message and "--max-record-size" in message


def test_jobs_with_long_rows_do_not_wait_for_each_other(serve, save):
    path = save(b"n,text\n1,a\n2," + b"x" * 7_500_000 + b"\n")
    with serve("--memory", "128M") as (_, socket), ThreadPoolExecutor(24) as pool:
        flags = ["--socket", socket, "--engine", "cpu", "--max-record-size", "8M", path]
        assert min(pool.map(lambda _: len(run(*flags).stdout), range(24))) > 7_500_000


def test_pipe_goes_by_its_first_64_mib(engine, save):
    row = b"7," + b"x" * 1021 + b"\n"
    data, flags = b"n,text\n" + row * 70_000 + b"007,late\n", ["--engine", engine, "--columns", "n"]
    assert read(*flags, save(data))["n"][-1].as_py() == "007"
    assert "line 70002" in run(*flags, input=data, status=1).stderr
    assert read(*flags, "--invalid", "null", input=data)["n"][-2:].to_pylist() == [7, None]


@pytest.mark.parametrize("name", ["x.parquet", "x.CSV", "x.arrow.gz"])
def test_no_arrow_is_written_under_another_format_s_name(prefix, save, tmp_path, name):
    command = [prefix / "bin/cleave", "table", "-o", tmp_path / name, save(b"a\n1\n", "a.csv")]
    ending = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ending.returncode == 2 and "docs/recipes.md" in ending.stderr
    assert not (tmp_path / name).exists()

"""cleave.dask gives what pandas gives, however the input is cut."""

import bz2
import gzip
import io
import lzma
import math
import random
from collections import defaultdict
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

import cleave
from samples import csv_rows

dask = pytest.importorskip("dask")

HEADER = b"id,note,score\n"
ROWS = csv_rows(120)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_same(frame, expected):
    assert frame.dtypes.to_dict() == expected.dtypes.to_dict()
    for _ in range(2):  # from the rows that the first pass has kept, and then from the file
        pd.testing.assert_frame_equal(frame.compute(), expected, check_exact=True)


def late(*values):
    rows = "".join(f"0,{value}\n" * 3 for value in values)
    return f"n,x\n{rows}".encode(errors="surrogateescape")


@pytest.mark.parametrize("blocksize", [16, 61, 257, 1000, "1M"])
def test_csv_is_that_of_pandas(save, blocksize):
    path = save(HEADER + b"".join(ROWS))
    assert_same(cleave.dask.read_csv(path, blocksize=blocksize), pd.read_csv(path))


@pytest.mark.parametrize(
    "values",
    [
        ["1", "2", "2.5"],
        ["1", "2", ""],
        ["007", "1.50", "word"],
        ["", "", "word"],
        ["", "", ""],
        ["True", "False", ""],
        ["True", "False", "3"],
        ["1", "2", "18446744073709551615"],
        ["1", "", "9" * 30],
        ["-1", "18446744073709551615"],
        ["1", " +2 ", "inf"],
    ],
)
def test_late_value_decides_the_type(save, values):
    path = save(late(*values))
    assert_same(cleave.dask.read_csv(path, blocksize=20), pd.read_csv(path))


@pytest.mark.parametrize("value", ['"1,234.50"', "1 234.5", " ", "na", "NaN", "2024-01-31"])
def test_value_behind_the_sample_is_read_as_pandas_does(save, value):
    path = save(b"n,x\n" + b"1000000,1.5\n" * 25000 + f"2,{value}\n".encode())
    assert_same(cleave.dask.read_csv(path, blocksize="200K"), pd.read_csv(path, low_memory=False))


@pytest.mark.parametrize("blocksize", [20, None])
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (["10001", "02134"], "str"),
        (["250.0", "001.1"], "str"),
        (["0.5", "9007199254740993"], "str"),
        (["0.5", "1e999"], "str"),
        (["NaN", "9007199254740993"], "Int64"),
    ],
)
def test_no_digit_is_lost(save, values, dtype, blocksize):
    path = save(late(*values))
    expected = pd.read_csv(path, dtype={"x": dtype})
    assert_same(cleave.dask.read_csv(path, blocksize=blocksize), expected)


@pytest.mark.parametrize("blocksize", [9, 20, None])
@pytest.mark.parametrize(
    ("values", "given", "dtype", "expected"),
    [
        (["-0", "0", "2.5"], None, "float64", [-0.0, 0.0, 2.5]),
        (["1", "-0", "", "inf"], None, "float64", [1.0, -0.0, math.nan, math.inf]),
        (["NaN", "-0", "1"], None, "float64", [math.nan, 0.0, 1.0]),
        (["", "-0", "+1"], None, "float64", [math.nan, 0.0, 1.0]),
        (["NaN", "1", "2", str(2**53 + 1)], None, "Int64", [pd.NA, 1, 2, 2**53 + 1]),
        (["-0", "0"], "float64", "float64", [-0.0, 0.0]),
        (["-00", "1", "0.5"], "Float64", "Float64", [-0.0, 1.0, 0.5]),
        (["1", "9007199791611905", "0.5"], "float32", "float32", [1.0, 2.0**53, 0.5]),
        (["+1", str(2**53 + 1), "2.0"], "int64", "int64", [1, 2**53 + 1, 2]),
        (["-0", str(2**64 - 1), "1e3"], "UInt64", "UInt64", [0, 2**64 - 1, 1000]),
        (["True", "false", "2"], "int8", "int8", [1, 0, 2]),
    ],
)
def test_no_number_depends_on_the_blocks(save, values, given, dtype, expected, blocksize):
    options = {"dtype": {"x": given}}
    frame = cleave.dask.read_csv(save(late(*values)), blocksize=blocksize, pandas=options)
    for _ in range(2):
        found = frame.compute()["x"]
        assert found.dtype == dtype
        # Only the text tells the two zeros apart.
        assert repr(found.tolist()) == repr([value for value in expected for _ in range(3)])


@pytest.mark.parametrize("blocksize", [9, None])
@pytest.mark.parametrize("value", ["300", "2.5", "x", ""])
def test_number_that_does_not_fit_is_an_error_in_any_block(save, value, blocksize):
    path = save(late("007", "1", value))
    frame = cleave.dask.read_csv(path, blocksize=blocksize, pandas={"dtype": {"x": "int8"}})
    with pytest.raises(cleave.InputError, match=f"column 'x': .*{value or 'null'}"):
        frame.compute()


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "int64[pyarrow]"])
def test_truth_is_no_number_where_pandas_refuses_it(save, dtype):
    path = save(b"x\ntrue\nfalse\n")
    with pytest.raises(ValueError, match="true"):
        cleave.dask.read_csv(path, pandas={"dtype": {"x": dtype}}).compute()


CELLS = [
    ["1", "-7", " 3 ", '"4"', "+5"],
    ["1.5", "1e3", ".5", "5.", "-9.0", "-Infinity"],
    ["", "NA", '"NA"', '""', "nan", "NULL", "<NA>"],
    ["true", "FALSE"],
    ["x", " NA", " ", "na", '"a\nb"', '"a"b', "é", " true", "NAN"],
    ['"1,234.50"', '"1,234"', "-9"],
    ["2024-01-31", "2024-02-01 10:00:00"],
]
PANDAS = [
    *[{}] * 5,
    {"na_values": [-9]},
    {"na_values": {"a": ["x"]}, "keep_default_na": False},
    {"na_filter": False},
    {"thousands": ","},
    {"decimal": ","},
    {"true_values": ["x"], "false_values": ["1"]},
    {"dtype": object},
    {"dtype": "category"},
    {"dtype": defaultdict(lambda: "string[python]", a=str)},
    {"usecols": lambda name: name != "c"},
]


@pytest.mark.parametrize("seed", range(3 * len(PANDAS)))
def test_random_csv_is_that_of_pandas(save, seed):
    r, options = random.Random(seed), PANDAS[seed % len(PANDAS)]
    names = ["a", r.choice(["b", "a", "", " b"]), "c"][: r.randint(1, 3)]
    kinds = [r.choices(CELLS, k=2) for _ in names]
    rows = [",".join(r.choice(kind[row // 4]) for kind in kinds) for row in range(8)]
    header = ",".join(names)
    rows.insert(r.randrange(9), r.choice([header, "", "  ", "1", "," * (len(names) > 1)]))
    path = save("\n".join([header, *rows]).encode())
    frame = cleave.dask.read_csv(
        path, blocksize=30, pandas=options, separator=",", fields=len(names)
    )
    assert_same(frame, pd.read_csv(path, **options))


@pytest.mark.parametrize("blocksize", [20, None])
@pytest.mark.parametrize(
    ("values", "options"),
    [
        (["1", "007", "2.0"], {"dtype": {"x": "int16"}}),
        (["1", "<NA>", ""], {"dtype": {"x": "Int64"}}),
        (["1", "0.1", ""], {"dtype": defaultdict(lambda: "float32")}),
        (["", "2024-01-31", "2024-01-31 10:00:00.123456789"], {"parse_dates": ["x"]}),
        (["", "2024-01-31T10:00+02:00"], {"parse_dates": ["x"]}),
        (["a", "\udcff"], {"encoding_errors": "replace"}),
    ],
)
def test_types_that_pandas_is_given(save, values, options, blocksize):
    path = save(late(*values))
    expected = pd.read_csv(path, date_format="ISO8601", **options)
    assert_same(cleave.dask.read_csv(path, blocksize=blocksize, pandas=options), expected)


def test_pandas_parses_no_block(save, monkeypatch):
    path, sizes, parse = save(late("1", "2.5", "NA") + b"1,2\n" * 500), [], pd.read_csv

    def noted(lines, **options):
        sizes.append(len(lines.getvalue()))
        return parse(lines, **options)

    monkeypatch.setattr(pd, "read_csv", noted)
    assert (
        len(cleave.dask.read_csv(path, blocksize=500, pandas={"dtype": {"n": "int8"}}).compute())
        == 509
    )
    assert sum(sizes) < 30


def test_keywords_of_a_table(save):
    path = save(b"a;b;c;d;e\n1.200,5;3/4/2024;1,25;7;-\n4;5/6/2024;2,5;8;x\n")
    frame = cleave.dask.read_csv(
        path,
        blocksize=16,
        names=list("vwxyz"),
        columns=list("zyxwv"),
        types={"w": "date", "x": "decimal(4,2)", "y": "int8"},
        null="-",
        decimal=",",
        thousands=True,
        date_order="dmy",
        source_column="file",
    )
    assert frame.dtypes["y"] == "int8"
    assert frame.fillna({"z": "null"}).compute().to_dict("list") == {
        "z": ["null", "x"],
        "y": [7, 8],
        "x": [Decimal("1.25"), Decimal("2.50")],
        "w": [date(2024, 4, 3), date(2024, 6, 5)],
        "v": [1200.5, 4],
        "file": [str(path)] * 2,
    }
    with pytest.raises(cleave.InputError, match="no column is named 'f'"):
        cleave.dask.read_csv(path, types={"f": int})


@pytest.mark.parametrize(
    ("blocksize", "count"),
    [("1K", 2), ("1kB", 3), ("1 KiB", 2), ("0.5kB", 5), (1e3, 3), ("default", 1), (None, 1)],
)
def test_spellings_of_blocksize(save, blocksize, count):
    path = save(b"a,b\n" * 510)
    assert cleave.dask.read_csv(path, blocksize=blocksize).npartitions == count
    assert cleave.dask.read_records(path, blocksize=blocksize).npartitions == count


@pytest.mark.parametrize("row", [b"1,2,3\n", b'1,"x"y\n1,2,3\n'])
def test_errors_have_the_lines_of_the_file(save, row):
    data = b"a,b\n" + b'1,"x\ny"\n' * 20 + row
    with pytest.raises(cleave.InputError, match=f"line {len(data.splitlines())}: .*fields"):
        cleave.dask.read_csv(save(data), blocksize=50)


def test_skipped_rows_are_reported_and_are_gone_from_every_column(save):
    path = save(b"a,b\n1,2\n3,4\n5\n6,x\n7,8\n")
    with pytest.warns(cleave.InputWarning, match="skipped 2 bad rows.*line 4: ") as caught:
        frame = cleave.dask.read_csv(path, blocksize=6, invalid="skip", types={"b": int})
    assert len(caught) == 1
    assert_same(frame[["a"]], pd.DataFrame({"a": [1, 3, 7]}))


def test_only_the_columns_that_are_needed_are_read(save):
    path = save(b"a,b\n1,x\n2,3\n")
    frame = cleave.dask.read_csv(path, blocksize=6, types={"*": float})
    assert frame["a"].sum().compute() == 3
    assert frame.repartition(npartitions=1).abs()[["a"]].compute()["a"].tolist() == [1, 2]
    with pytest.raises(cleave.InputError, match=r"line 2: .*column 'b'"):
        frame.compute()


def test_small_files_share_partitions(save, tmp_path):
    for n in range(7):
        save(b"a,b\n" + b"%d,2\n" % n * (9 if n == 5 else 1), f"{n}.csv")
    save(b"", "empty.csv")
    frame = cleave.dask.read_csv(tmp_path / "*.csv", blocksize=24)
    assert frame.map_partitions(len).compute().tolist() == [3, 2, 5, 4, 1]
    assert_same(frame, pd.DataFrame({"a": [0, 1, 2, 3, 4, *[5] * 9, 6], "b": 2}))


def test_object_storage(s3):
    data = b"a,b\n" + b"".join(b'%d,"x\n%s"\n' % (n, b"y" * 300) for n in range(4000))
    s3.put("in/1.csv", data), s3.put("in/2.csv.gz", gzip.compress(b"a,b\n0.5,z\n"))
    options = {"blocksize": "600K", "storage_options": s3.options}
    frame = cleave.dask.read_csv(f"{s3.url}/in/*.csv*", **options)
    assert_same(frame, pd.read_csv(io.BytesIO(data + b"0.5,z\n")))
    s3.sent.clear()
    frame.partitions[2].compute()
    assert 0 < sum(s3.sent) < len(data) / 2
    s3.put("in/1.csv", data.replace(b"y", b"z"))
    with pytest.raises(cleave.ReadError, match=r"in/1.csv: .*changed"):
        frame.compute()
    url = s3.put("more/1.jsonl", b'{"n": 1}\n')
    assert_same(cleave.dask.read_jsonl(f"{s3.url}/more/", **options), pd.DataFrame({"n": [1]}))
    assert cleave.dask.read_records(url, **options).compute() == [b'{"n": 1}\n']


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_errors_in_object_storage_have_the_lines_of_the_file(s3, end):
    # The first request ends at 256 KiB, which is between a CR and its LF.
    rows = (b"a,b" + end + (b'1,"x\ry"' + end) * 29000).ljust(2**18 - 4, b"\n")
    rows += (b"1,2" + end) * 200_000
    line, options = len(rows.splitlines()) + 1, {"blocksize": "400K", "storage_options": s3.options}
    long, odd = s3.put("long.csv", rows + b"1,2,3\n"), s3.put("odd.csv", rows + b"x,2\n")
    with pytest.raises(cleave.InputError, match=f"^{long}: line {line}: the record .*fields"):
        cleave.dask.read_csv(long, **options)
    with pytest.warns(cleave.InputWarning, match=f"{long}: line {line}: the record"):
        cleave.dask.read_csv(long, invalid="skip", **options)
    with pytest.raises(cleave.InputError, match=f"^{odd}: line {line}: the record .*column 'a'"):
        cleave.dask.read_csv(odd, types={"a": float, "b": str}, **options).compute()
    lines = s3.put("a.jsonl", (b'{"n": 1}' + end) * 100_000 + b"oops\n")
    for read in (cleave.dask.read_jsonl, cleave.dask.read_records):
        with pytest.raises(cleave.InputError, match=f"^{lines}: line 100001: the record"):
            read(lines, invalid="fail", **options).compute()


def test_chosen_columns_may_move_between_files(save):
    paths = [save(b"a,b\n1,x\n", "1.csv"), save(b"b,c,a\ny,z,2\n", "2.csv")]
    assert_same(cleave.dask.read_csv(paths, pandas={"usecols": ["a"]}), pd.DataFrame({"a": [1, 2]}))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (b'\xef\xbb\xbfa,b\r\n1,"x\ny"\r\n\r\n2,z\r\n', {}),
        (b'a;b\n1;"x\ny"\n2;z', {}),
        (b'Title\na,b\n#"\n1,"x\ny"\n2,z\n', {"skip_lines": 1, "comment": "#"}),
        (gzip.compress(b'a,b\n1,"x\ny"\n2,z\n'), {}),
        ('a,b\n1,"x\ny"\n2,z\n'.encode("utf-16"), {"encoding": "utf-16"}),
        ('a,b\n1,"x\ny"\n2,z\n'.encode("utf-16"), {}),
        (lzma.compress(b'a,b\n1,"x\ny"\n2,z\n'), {}),
        (bz2.compress(b'a,b\n1,"x\ny"\n2,z\n'), {}),
        (b'Report,\n\na,b\n1,"x\ny"\n2,z\n', {}),
        (b'a||b\n1||"x\ny"\n2||z\n', {}),
        (b'a\x01b\n1\x01"x\ny"\n2\x01z\n', {}),
        (b'a, b\n1, "x\ny"\n2, z\n', {}),
        ('a§b\n1§"x\ny"\n2§z\n'.encode(), {"separator": "§"}),
        (b"a,b\n1,x\\ny\n2,z\n", {"escape": "\\"}),
    ],
)
def test_csv_as_users_save_it(save, data, options):
    frame = cleave.dask.read_csv(save(data), blocksize=4, **options)
    assert_same(frame, pd.DataFrame({"a": [1, 2], "b": ["x\ny", "z"]}))


@pytest.mark.parametrize("blocksize", [3, 17, "1M"])
@pytest.mark.parametrize(
    ("data", "options", "values"),
    [
        (
            b'a\tb\n1\t"Best ever\n2\tdull\n3\ta 12" disc\n',
            {},
            ['"Best ever', "dull", 'a 12" disc'],
        ),
        (b'a,b\n1,C:\\tmp\n2,"\\"hi\\", \\n"\n3,"\\\\\t"\n', {}, ["C:\\tmp", '"hi", \\n', "\\\t"]),
        (b'a||b\n1||x|y\n2||"x||y\r"\n3||\n', {}, ["x|y", "x||y\r", None]),
        (b"a,b\n1,\\N\n2, x\\,y\n3,\\\\N\n", {"escape": "\\"}, [None, " x,y", "\\N"]),
        (b"a,b\n1,\\N\n2,\\t\n3,z\n", {"escape": "\\", "quoting": "loose"}, ["N", "t", "z"]),
    ],
)
def test_pandas_reads_the_dialect_of_the_head(save, data, options, values, blocksize):
    frame = cleave.dask.read_csv(save(data), blocksize=blocksize, **options)
    assert_same(frame, pd.DataFrame({"a": [1, 2, 3], "b": values}))


@pytest.mark.parametrize("blocksize", [5, "1M"])
def test_stray_quote_swallows_no_rows(save, blocksize):
    path = save(b'a,b\n1,"open\n2,x\n3,"y"\n')
    for options in ({}, {"quoting": "line"}):
        with pytest.raises(cleave.InputError, match=f"^{path}: .*quot"):
            cleave.dask.read_csv(path, blocksize=blocksize, **options)
    with pytest.warns(cleave.InputWarning, match="skipped 1 bad row;"):
        frame = cleave.dask.read_csv(path, blocksize=blocksize, quoting="line", invalid="skip")
    assert_same(frame, pd.DataFrame({"a": [2, 3], "b": ["x", "y"]}))


@pytest.mark.filterwarnings("ignore::cleave.InputWarning")
def test_tie_between_separators_is_an_error(save):
    with pytest.raises(cleave.InputError, match="separator"):
        cleave.dask.read_csv(save(b"a,b;c\nd,e;f\n"))


def test_title_is_a_row_where_there_is_no_header(save):
    path = save(b"Report,,\na,b,c\n1,2,3\n")
    assert_same(cleave.dask.read_csv(path, header=False), pd.read_csv(path, header=None))


@pytest.mark.parametrize(
    ("name", "data"), [("x.csv", b"".join(ROWS[:20])), ("x.json", b'[{"a":\n1},\n"],", [2,\n3]]')]
)
def test_records_in_the_format_of_the_name(save, name, data):
    path = save(data, name)
    assert cleave.dask.read_records(path, blocksize=7).compute() == list(cleave.records(path))


def test_csv_without_header_and_with_pandas_options(save):
    path = save(b"2024-01-02,a,1\n2025-03-04,b,2\n")
    options = {"parse_dates": [0], "dtype": {1: "category", 2: "float32"}}
    frame = cleave.dask.read_csv(path, blocksize=9, header=False, pandas=options)
    assert_same(frame, pd.read_csv(path, header=None, **options))


@pytest.mark.parametrize("blocksize", [4, 100])
def test_long_row_is_an_error_in_any_block(save, blocksize):
    with pytest.raises(cleave.InputError, match="fields"):
        cleave.dask.read_csv(save(b"a,b\n1,2\n0,3,4\n"), blocksize=blocksize)


def test_many_files(save, tmp_path):
    save(b"a,b\n1,2\n", "1.csv"), save(b"a;b\n3;4\n", "2.csv"), save(b"a,c\n", "other")
    assert_same(cleave.dask.read_csv(tmp_path / "*.csv"), pd.DataFrame({"a": [1, 3], "b": [2, 4]}))
    with pytest.raises(cleave.InputError, match="columns"):
        cleave.dask.read_csv(tmp_path / "*")


@pytest.mark.parametrize("pattern", ["**", "**/*.csv", "**/**/*"])
def test_a_pattern_passes_over_folders_and_unfinished_output(save, tmp_path, pattern):
    for folder in ("out/day=1", "out/_temporary"):
        (tmp_path / folder).mkdir(parents=True)
        save(b"a\n1\n", f"{folder}/0.csv")
    save(b"a\n2\n", "out/day=1/_late.csv")
    assert_same(cleave.dask.read_csv(tmp_path / "out" / pattern), pd.DataFrame({"a": [1, 2]}))


def test_length_needs_no_reading(save):
    path = save(b"a,b\n" + b"1,2\n" * 5)
    frame = cleave.dask.read_csv(path, blocksize=8)
    assert (len(frame[frame["a"] > 1]), len(frame.partitions[1])) == (0, 2)
    path.unlink()
    assert len(frame) == len(frame["a"]) == len(frame.assign(c=1)) == 5


def test_whole_frame_is_that_of_its_partitions(save):
    path = save(
        b"a,b,c,d\n" + b"".join(b"%d,x%d,%d.5,u\n" % (n, n, n) for n in range(20)) + b",,,v"
    )
    options = {"dtype": {"d": "category"}}
    frame = cleave.dask.read_csv(path, blocksize=40, pandas=options)
    expected = pd.read_csv(path, **options)
    parts = dask.compute(*frame.to_delayed())
    pd.testing.assert_frame_equal(pd.concat(parts), expected)
    assert_same(frame[["d", "a"]], expected[["d", "a"]])
    assert_same(frame.partitions[[3, 1]], pd.concat([parts[3], parts[1]]))
    assert_same(frame.repartition(npartitions=1).query("a > 5"), expected.query("a > 5"))
    pd.testing.assert_series_equal(frame["c"].compute(), expected["c"])
    whole, total = dask.compute(frame, frame["a"].sum())
    assert whole.equals(expected) and total == 190
    for result in (frame.compute(), parts[0]):
        result.loc[0, ["a", "c"]] = -1
        assert result.loc[0, "c"] == -1


def test_changed_file_is_an_error(save):
    path = save(b"a\n1\n")
    bag = cleave.dask.read_records(path, blocksize=2)
    frame = cleave.dask.read_csv(path)
    save(b"abc\nd\n")
    for result in (bag, frame):
        with pytest.raises(cleave.ReadError, match="changed"):
            result.compute()


def test_dates_have_one_format_in_all_blocks(save):
    path = save(b"a,b\n13/02/2024,2\n01/02/2024,1\n03/02/2024,3\n")
    with pytest.raises(cleave.InputError, match="date_format"):
        cleave.dask.read_csv(path, blocksize=8, pandas={"parse_dates": ["a"]})
    options = {"parse_dates": ["a"], "date_format": "%d/%m/%Y"}
    frame = cleave.dask.read_csv(path, blocksize=8, pandas=options)
    assert_same(frame, pd.read_csv(path, **options))


def test_names_mean_that_there_is_no_header(save):
    path = save(b"1,2\n3,4\n")
    frame = cleave.dask.read_csv(path, blocksize=3, pandas={"names": ["x", "y"]})
    assert_same(frame, pd.read_csv(path, names=["x", "y"]))


@pytest.mark.parametrize(
    "options", [{"header": 0}, {"thousands": ","}, {"dtype": str}, {"blocksize": "1 mile"}]
)
def test_options_that_would_be_misread_are_refused(save, options):
    with pytest.raises(cleave.UsageError, match=next(iter(options))):
        cleave.dask.read_csv(save(b"a,b\n1,2\n"), **options)

"""cleave.dask gives what pandas gives, however the input is cut."""

import bz2
import gzip
import json
import lzma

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
    pd.testing.assert_frame_equal(frame.compute(), expected, check_exact=True)


@pytest.mark.parametrize("blocksize", [5, 16, 61, 257, 1000, "1M"])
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
    ],
)
def test_late_value_decides_the_type(save, values):
    path = save(("n,x\n" + "".join(f"0,{value}\n" for value in values for _ in range(9))).encode())
    assert_same(cleave.dask.read_csv(path, blocksize=20), pd.read_csv(path))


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


def test_changed_file_is_an_error(save):
    bag = cleave.dask.read_records(save(b"a\nb\n"), blocksize=2)
    save(b"abc\nd\n")
    with pytest.raises(cleave.ReadError, match="changed"):
        bag.compute()


@pytest.mark.parametrize("blocksize", [7, 64, "1M"])
def test_jsonl(save, blocksize):
    rows = [{"n": i, "s": str(i)} for i in range(12)] + [{"n": 0.5, "s": 3, "late": [1]}]
    path = save("".join(json.dumps(row) + "\n" for row in rows).encode())
    assert_same(cleave.dask.read_jsonl(path, blocksize=blocksize), pd.DataFrame(rows))
    path = save(json.dumps(rows, indent=1).encode())
    frame = cleave.dask.read_jsonl(path, blocksize=blocksize, format="json-array")
    assert_same(frame, pd.DataFrame(rows))


def test_bad_json_fails_or_is_skipped(save):
    path = save(b'{"n": 1}\n{"n": 2},{"n": 3}\n{"n": 4}\n')
    with pytest.raises(cleave.InputError) as caught:
        cleave.dask.read_jsonl(path, blocksize=8)
    assert caught.value.position == 9
    frame = cleave.dask.read_jsonl(path, blocksize=8, invalid="skip")
    assert_same(frame, pd.DataFrame({"n": [1, 4]}))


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


@pytest.mark.parametrize("options", [{"header": 0}, {"empty": "keep"}, {"dtype": str}])
def test_options_that_would_be_misread_are_refused(save, options):
    with pytest.raises(cleave.UsageError, match=next(iter(options))):
        cleave.dask.read_csv(save(b"a,b\n1,2\n"), **options)

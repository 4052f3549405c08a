"""cleave.dask.read_jsonl gives the values that Python's json does, however the input is cut."""

import json
import random

import pandas as pd
import pyarrow as pa
import pytest

import cleave

dask = pytest.importorskip("dask")

SCALARS = [None, True, 1, 2**60, 0.5, "text"]


@pytest.fixture(autouse=True)
def no_threads():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def lines(save):
    return lambda rows: save("".join(json.dumps(row) + "\n" for row in rows).encode())


def without_nulls(value):
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    if isinstance(value, dict):
        pairs = ((key, without_nulls(item)) for key, item in value.items())
        return {key: item for key, item in pairs if item is not None}
    return None if pd.isna(value) else value


def assert_has_rows(frame, rows):
    for _ in range(2):  # from the rows that the first pass has kept, and then from the file
        result = frame.compute()
        assert result.dtypes.to_dict() == frame.dtypes.to_dict()
        assert list(result.index) == list(range(len(rows)))
        found = [{name: result[name].iloc[row] for name in result} for row in range(len(rows))]
        assert without_nulls(found) == without_nulls(rows)


@pytest.mark.parametrize("blocksize", [7, 64, "1M"])
@pytest.mark.parametrize("format", ["jsonl", "json-array"])
def test_flat_records_are_those_of_pandas(save, lines, format, blocksize):
    rows = [{"n": i, "s": str(i)} for i in range(6)] + [{"n": 0.5, "s": 3, "late": 1}]
    path = lines(rows) if format == "jsonl" else save(json.dumps(rows, indent=1).encode())
    frame = cleave.dask.read_jsonl(path, blocksize=blocksize, format=format)
    pd.testing.assert_frame_equal(frame.compute(), pd.DataFrame(rows))


def random_shape(r, depth=0):
    """A function that makes values, which are mostly of one kind."""
    if depth > 2 or (depth and r.random() < 0.5):
        scalars = [None, *r.choices(SCALARS, k=r.choice([1, 1, 2]))]
        return lambda: r.choice(scalars)
    if depth and r.random() < 0.4:
        item = random_shape(r, depth + 1)
        return lambda: [item() for _ in range(r.randrange(3))]
    keys = {
        key: random_shape(r, depth + 1) for key in r.sample(["a", "b", "a.b", 'x:"<', "*", ""], 3)
    }
    return lambda: {key: shape() for key, shape in keys.items() if r.random() < 0.5}


@pytest.mark.parametrize("seed", range(20))
def test_types_do_not_depend_on_the_blocks(lines, save, seed):
    shape = random_shape(random.Random(seed))
    rows = [shape() for _ in range(6)]
    # A block of a file also learns from the file's first rows, and another file does not.
    apart = [save(json.dumps(row).encode(), str(n)) for n, row in enumerate(rows)]
    frames = [cleave.dask.read_jsonl(paths, blocksize=60) for paths in (apart, lines(rows))]
    table = cleave.read_json(lines(rows), format="jsonl")
    frames.append(cleave.dask.read_jsonl(lines(rows), blocksize=None))
    assert list(frames[0].columns) == table.column_names
    assert frames[0].dtypes.to_dict() == frames[1].dtypes.to_dict() == frames[2].dtypes.to_dict()
    for name, kind in table.types.items():
        assert (frames[0].dtypes[name].name == "object") == ("json" in kind)
    assert_has_rows(frames[0], rows)
    assert_has_rows(cleave.dask.read_jsonl(lines(rows), blocksize=60), rows)


def test_nested_values_are_lists_and_dicts_and_go_to_parquet(lines, tmp_path):
    rows = [{"tags": [], "seen": None}, {"tags": ["a"], "seen": True, "user": {"ids": [1, 2]}}]
    frame = cleave.dask.read_jsonl(lines(rows), blocksize=20)
    assert frame["tags"].map(repr, meta=("tags", str)).compute().tolist() == ["[]", "['a']"]
    assert frame["tags"].explode().dropna().compute().tolist() == ["a"]
    frame.to_parquet(tmp_path / "out", write_index=False)
    stored = pa.Table.from_pandas(pd.read_parquet(tmp_path / "out")).to_pylist()
    assert without_nulls(stored) == without_nulls(rows)


def test_str_reaches_into_nested_values(lines):
    rows = [{"tags": ["a", "b"], "user": {"name": "x"}}, {"tags": [], "user": {"name": "y"}}]
    frame = cleave.dask.read_jsonl(lines(rows), blocksize=20)
    tags, user = frame["tags"].str, frame["user"].str
    found = [tags.len(), tags[:1], tags.join("-"), tags.contains("b", regex=False), user["name"]]
    expected = [[2, 0], [["a"], []], ["a-b", ""], [True, False], ["x", "y"]]
    assert [series.compute().tolist() for series in found] == expected
    assert frame.compute()["user"].str.get("name").tolist() == ["x", "y"]


def test_path_needs_no_format(save):
    path = save(b'{"data": [{"n": 1},\n{"n": 2}]}')
    assert_has_rows(cleave.dask.read_jsonl(path, path="data", blocksize=8), [{"n": 1}, {"n": 2}])


def test_bad_records_fail_or_are_skipped(save):
    path = save(b'{"n": 1}\n{"n": 2},{"n": 3}\n123\n{"n": 4}\n')
    with pytest.raises(cleave.InputError, match="line 2: ") as caught:
        cleave.dask.read_jsonl(save(path.read_bytes().replace(b"123", b""), "one"), blocksize=8)
    assert caught.value.position == 9
    with pytest.warns(cleave.InputWarning, match="skipped 2 bad rows.*line 2: "):
        frame = cleave.dask.read_jsonl(path, blocksize=8, invalid="skip")
    assert_has_rows(frame, [{"n": 1}, {"n": 4}])


def test_half_a_surrogate_pair_is_replaced(lines):
    with pytest.warns(cleave.InputWarning, match="replaced 1 "):
        frame = cleave.dask.read_jsonl(lines([{"s": "a\ud83d"}]))
    assert_has_rows(frame, [{"s": "a\ufffd"}])


def test_columns_and_types_may_name_what_only_one_block_has(save):
    paths = [save(b'{"x": 1}\n', "1"), save(b'{"a": {"b": 2}, "x": "y", "c": [1, "d"]}\n', "2")]
    frame = cleave.dask.read_jsonl(
        paths, columns=["c", "a.b"], types={"a.b": "float32", "c": "json"}
    )
    assert frame.dtypes["a.b"] == "float32"
    assert_has_rows(frame, [{}, {"c": '[1, "d"]', "a.b": 2}])
    with pytest.raises(cleave.InputError, match="no column is named 'z'"):
        cleave.dask.read_jsonl(paths, columns=["x", "z"])

"""`cleave table` on JSON, against Python's `json`."""

import json
import random as randoms

import pytest

from json_reference import assert_table, record_of
from random_json import draw_lines
from table_command import assert_columns, pa, read, run


def table_of(*arguments, input=b""):
    """Polars reads no struct with an empty name, so only pyarrow sees these."""
    return pa.ipc.open_stream(run(*arguments, input=input).stdout).read_all()


def assert_lines(engine, save, lines, *flags, paths=None):
    lines = [line.encode() if isinstance(line, str) else line for line in lines]
    path = save(b"\n".join(lines), "t.jsonl")
    records = [record for line in lines if (record := record_of(line))]
    assert_table(table_of("--engine", engine, *flags, path), records, paths)


def paths_in(value, keys=()):
    for key, member in value.data.items() if isinstance(value.data, dict) else ():
        if "\0" not in key:
            yield (*keys, key)
            yield from paths_in(member, (*keys, key))


def column_list(paths):
    return ",".join('"' + ".".join(path).replace('"', '""') + '"' for path in paths)


@pytest.mark.parametrize("seed", range(40))
def test_random_records(engine, save, seed):
    random = randoms.Random(seed)
    is_large = seed % 4 == 0  # then most of it lies behind the sample
    lines = draw_lines(random, 400_000 if is_large else 6000, random.choice([0, 0.05]))
    records = [record for line in lines if (record := record_of(line))]
    path, rejects = save(b"\n".join(lines) + b"\n", "t.jsonl"), save(b"", "rejects")
    flags = ["--engine", engine, "--invalid", "skip", "--rejects", rejects]
    sizes = [5000, 1 << 20] if is_large else [random.randint(64, 400), 1 << 20]
    for size in sizes:
        assert_table(table_of(*flags, "--chunk-size", size, path), records)
        assert rejects.read_bytes() == b"".join(x + b"\n" for x in lines if not record_of(x))

    paths = sorted({path for record in records[-20:] for path in paths_in(record)})
    paths = random.sample(paths, min(len(paths), 3))
    assert_table(table_of(*flags, "--columns", column_list(paths), path), records, paths)


@pytest.mark.parametrize("seed", range(4))
def test_formats_agree(engine, save, seed):
    lines = draw_lines(randoms.Random(seed), 5000)
    records = [record_of(line) for line in lines]
    flags = ["--engine", engine, "--chunk-size", 300]
    assert_table(table_of(*flags, save(b"[\n" + b" ,\n".join(lines) + b"\n]", "t.json")), records)
    assert_table(table_of(*flags, "--format", "json", input=b" ".join(lines)), records)
    assert_table(table_of(*flags, input=b"\r\n\r\n".join(lines)), records)


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        ("1", "1.5"),
        ("1", str(2**60)),
        (str(2**60), "0.5"),
        ("0.5", str(2**60)),
        ("null", "[1]"),
        ("{}", '{"k":1}'),
        ("[]", '[{"k":[true]}]'),
        ('{"k":1}', '{"l":2,"k":3}'),
        ('{"k":1}', '{"k":"x","k":2}'),
        ('{"k":1}', '{"k\\u0000":1}'),
        ('"x"', "false"),
    ],
)
def test_late_value_counts(engine, save, usual, late):
    lines = [f'{{"v":{usual}}}'] * 20000 + [f'{{"v":{late}}}', f'{{"v":{usual}}}']
    assert_lines(engine, save, lines, "--chunk-size", "32K")


@pytest.mark.parametrize("count", [100, 1000])
def test_sample_goes_on_inside_an_array(engine, save, count):
    """It grows in steps, and the smaller input ends in the second."""
    lines = [b'{"a":1,"pad":"%b"}' % (b"]," * 500)] * count + [b'{"a":1.5,"b":true}']
    records, array = list(map(record_of, lines)), b"[" + b", ".join(lines) + b"]"
    assert_table(table_of("--engine", engine, save(array, "t.json")), records)
    assert_table(table_of("--engine", engine, "--path", "d", input=b'{"d":%b}' % array), records)


def test_keys_keep_the_order_of_their_first_places(engine, save):
    lines = ['{"a":1}'] * 20000
    for key in range(40, 0, -1):
        lines += [json.dumps({f"k{later}": 1 for later in range(key, key + 2)})] + ['{"a":1}'] * 50
    assert_lines(engine, save, lines, "--chunk-size", 512)


@pytest.mark.parametrize("count", [1024, 1025])
def test_map_is_json(engine, save, count):
    assert_lines(engine, save, [f'{{"m":{{"k{key}":{key}}}}}' for key in range(count)])


@pytest.mark.parametrize("depth", [31, 32, 33, 70])
@pytest.mark.parametrize("brackets", [("[", "]"), ('{"k":', "}"), ('[{"k":', "}]")])
def test_depth(engine, save, depth, brackets):
    opening, closing = brackets
    line = '{"v":' + opening * depth + "1" + closing * depth + "}"
    crossed = '{"v":' + opening * depth + "1" + closing * (depth - 1) + closing[:-1] + ")}"
    swapped = crossed.replace(")", "}" if closing[-1] == "]" else "]")
    assert_lines(engine, save, [line, swapped, line], "--invalid", "skip")


def test_any_depth_is_checked(engine, save):
    deep = "[" * 100_000 + "{}" + "]" * 100_000
    path = save(f'{{"n":1,"v":{deep}}}\n{{"n":2,"v":{deep[:-1]}}}}}\n'.encode(), "t.jsonl")
    table = read("--engine", engine, "--columns", "n", "--invalid", "skip", path)
    assert table.to_pydict() == {"n": [1]}


def test_many_keys(engine, save):
    lines = [json.dumps({f"k{row * 100 + key}": key for key in range(100)}) for row in range(200)]
    path = save("\n".join(lines[:100]).encode(), "t.jsonl")
    table = table_of("--engine", engine, path)
    assert table.shape == (100, 10000)
    assert table["k9999"].to_pylist() == [None] * 99 + [99]
    path = save("\n".join(lines).encode(), "t.jsonl")
    message = run("--engine", engine, path, status=1).stderr
    assert "16384" in message and "--columns" in message
    assert read("--engine", engine, "--columns", "k19999", path)["k19999"][199].as_py() == 99


def test_long_list(engine, save):
    path = save(b'{"v":[1]}\n{"v":[' + b"7," * 2_999_999 + b'8]}\n{"v":[]}\n', "t.jsonl")
    column = table_of("--engine", engine, path)["v"].combine_chunks()
    assert column.value_lengths().to_pylist() == [1, 3_000_000, 0]
    assert column.values.sum().as_py() == 1 + 7 * 3_000_000 + 1


def test_lists_that_are_far_larger_as_columns(engine, save):
    wide = json.dumps({"v": [{f"k{key}": 1 for key in range(1000)}]})
    sparse = json.dumps({"v": [{}] * 50})
    path = save("\n".join([wide] + [sparse] * 100).encode(), "t.jsonl")
    column = table_of("--engine", engine, path)["v"].combine_chunks()
    assert column.values.field("k999").null_count == len(column.values) - 1 == 5000
    path = save(f"{wide}\n{json.dumps({'v': [{}] * 20000})}".encode(), "t.jsonl")
    message = run("--engine", engine, path, status=1).stderr
    assert "line 2" in message and "--columns" in message


def test_dots_in_keys(engine, save):
    path = save(
        b'{"a.b.c":1}\n{"a":{"b.c":2}}\n{"a.b":{"c":3}}\n{"a":{"b":{"c":4}}}\n{"a":5}', "t.jsonl"
    )
    table = read("--engine", engine, "--columns", "a.b.c", path)
    assert table.to_pydict() == {"a.b.c": [1, 2, 3, 4, None]}


def test_given_types(engine, save):
    path = save(
        b'{"id":12,"n":"007","d":"2024\\/1\\/2","u":{"x":1,"y":[1,"2"],"z":3},"l":[{"p":1.5}]}\n'
        b'{"id":"x","n":8,"d":null,"u":{"y":null},"l":[]}\n',
        "t.jsonl",
    )
    types = ["id=string", "n=int8", "d=date", "u=struct<y: list<int16>, w: bool>", "l.p=json"]
    table = read("--engine", engine, *(f"--type={text}" for text in types), path)
    assert_columns(
        table.drop_columns("d"),
        [
            ("id", "string", ["12", "x"]),
            ("n", "int8", [7, 8]),
            ("u", "struct<y:list<int16>,w:bool>", [{"y": y, "w": None} for y in ([1, 2], None)]),
            ("l", "list<struct<p:json>>", [[{"p": "1.5"}], []]),
        ],
    )
    assert str(table["d"][0]) == "2024-01-02"


def test_schema_can_be_given_back(save):
    path = save(b'{"v":{"a:b":1,"":[{"q\\"<":true}]," c":null}}', "t.jsonl")
    kind = 'struct<"a:b":int64,"":list<struct<"q""<":bool>>," c":string>'
    assert run("--schema", path).stdout.decode() == f"v\t{kind}\n"
    assert table_of(f"--type=v={kind}", path) == table_of(path)


def test_value_that_does_not_fit(engine, save):
    path = save(b'{"l":[{"n":1}]}\n{"l":[{"n":2},{"n":300}]}\n{"l":5}\n', "t.jsonl")
    flags = ["--engine", engine, "--type", "l=list<struct<n:int8>>", path]
    message = run(*flags, status=1).stderr
    assert "line 2" in message and "expected int8 in column 'l.n', found '300'" in message
    assert read("--invalid", "skip", *flags)["l"].to_pylist() == [[{"n": 1}]]
    nulled = [[{"n": 1}], [{"n": 2}, {"n": None}], None]
    assert read("--invalid", "null", *flags)["l"].to_pylist() == nulled
    assert "nulled 2 bad values" in run("--invalid", "null", *flags).stderr


def test_only_the_last_of_a_key_is_blamed(engine, save):
    """To look ahead from each key for its repeat would be quadratic."""
    keys = range(1000)
    bad, good = (",".join(f'"k{key}":{value}' for key in keys) for value in (300, 1))
    line = f'{{"v":{{{bad},"other":[{"0," * 5_000_000}0],{good},"k7":301}}}}'
    kind = "struct<" + ",".join(f"k{key}:int8" for key in keys) + ">"
    flags = ["--engine", engine, f"--type=v={kind}", "--deadline", 60]
    message = run(*flags, save(line.encode(), "t.jsonl"), status=1).stderr
    assert "column 'v.k7', found '301'" in message


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b'{"a":1,}', "syntax: expected a key in double quotes after 7 bytes, found '}'"),
        (b'{"a":[1', "truncated: expected a comma or the closing bracket"),
        (b'{"a":"\xe9"}', "utf8: expected UTF-8"),
        (b"[1]", "type: expected an object, found '[1]'"),
        (b'{"a":1}{"a":2}', "expected the record's end"),
    ],
)
def test_bad_line_is_explained(engine, save, line, words):
    message = run("--engine", engine, save(b'{"a":1}\n' + line + b"\n", "t.jsonl"), status=1).stderr
    assert "line 2" in message and words in message


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--columns", "u.nme"], 1, "no column is named 'u.nme'; the first records have 'id', 'u'"),
        (["--type", "di=int8"], 1, "--type: no column is named 'di'"),
        (["--columns", "id", "--type", "di=int8"], 1, "--type: no column is named 'di'"),
        (["--columns", "id,id"], 2, "twice"),
        (["--type", "id=list<int8"], 2, "expected '>'"),
        (["--type", "id=struct<a:int8,a:int8>"], 2, "a new name"),
    ],
)
def test_flags_that_cannot_hold(save, flags, status, words):
    path = save(b'{"id":1,"u":{"name":"x"}}\n', "t.jsonl")
    assert words in run(*flags, path, status=status).stderr


def test_halves_are_counted(engine, save):
    path = save(b'{"t":["\\ud83d\\ud83d\\ude00","\\\\ud83d"],"u":"\\ude00"}\n', "t.jsonl")
    assert "replaced 2 halves" in run("--engine", engine, path).stderr
    assert "replaced 1 half" in run("--engine", engine, "--columns", "t", path).stderr


@pytest.mark.parametrize("text", [b'// note\n[{"a":1},\n{"a":2}]\n', b"[1,2]"])
def test_schema_of_no_object_says_why(save, text):
    assert "line 1" in run("--schema", save(text, "t.json"), status=1).stderr


def test_records_with_no_keys(engine, save):
    assert table_of("--engine", engine, save(b"{}\n{}\n", "t.jsonl")).shape == (2, 0)
    assert table_of("--engine", engine, "--columns", "a", save(b"\n", "t.jsonl")).shape == (0, 0)


def test_pipe_goes_by_its_first_64_mib(engine):
    data = (b'{"n":1,"text":"' + b"x" * 1006 + b'"}\n') * 66_000
    late = b'{"n":%d}\n{"n":2,"new":3}\n{"n":0.5}\n' % 2**60
    message = run("--engine", engine, input=data + late, status=1).stderr
    assert "line 66002" in message and "the new key 'new'" in message
    table = table_of("--engine", engine, "--invalid", "skip", input=data + late)
    assert table["n"][65_999:].to_pylist() == [1, 2**60]

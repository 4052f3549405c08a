"""`path` and `one_line`, against Python's json."""

import gzip
import itertools
import json
import lzma
import os
import random
import re
import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import cleave

Save = Callable[..., Path]

CHUNK_SIZES = [64, 65, 127, 1000, 4096, 100_000, None]
TEXTS = ["", "a", "data", "a.b", "x y", "\\", '"', '"data":[', "]}", "é", "😀", "\t\n", "\\\\\\"]
STYLES = [{}, {"separators": (",", ":")}, {"indent": 2}, {"indent": "\t", "ensure_ascii": False}]


def draw_value(rng: random.Random, depth: int) -> Any:
    kind = rng.randrange(5 if depth else 3)
    if kind == 0:
        return rng.choice([None, True, False, 0, -12, 1.5e-7, 10**20])
    if kind < 3:
        return "".join(rng.choices(TEXTS, k=rng.randrange(4)))
    if kind == 3:
        return [draw_value(rng, depth - 1) for _ in range(rng.randrange(5))]
    return {key: draw_value(rng, depth - 1) for key in rng.sample(TEXTS, rng.randrange(5))}


def draw_document(rng: random.Random) -> tuple[bytes, str, list[Any]]:
    """Its bytes, a path, and the elements there."""
    elements = [draw_value(rng, 3) for _ in range(rng.choice([0, 1, 30, 30, 3000]))]
    keys = rng.choices(TEXTS[1:], k=rng.randint(1, 3))
    value: Any = elements
    for key in reversed(keys):
        members = {**{other: draw_value(rng, 4) for other in rng.sample(TEXTS, 5)}, key: value}
        value = dict(rng.sample(list(members.items()), len(members)))
    text = json.dumps(value, **rng.choice(STYLES)).replace("\n", rng.choice(["\n", "\r\n"]))
    return text.encode(), ".".join(re.sub(r"[.\\]", r"\\\g<0>", key) for key in keys), elements


def one_line(record: bytes) -> bytes:
    return re.sub(rb'("(?:\\.|[^"\\])*")|\s', lambda match: match[1] or b"", record)


def run(*arguments: object, input: bytes = b"", status: int = 0) -> tuple[bytes, str]:
    program = Path(os.environ["CLEAVE_LIBRARY"]).parents[1] / "bin/cleave"
    command = [program, *map(str, arguments)]
    ending = subprocess.run(command, input=input, capture_output=True, check=False)
    assert ending.returncode == status, ending.stderr
    return ending.stdout, ending.stderr.decode()


@pytest.mark.parametrize("seed", range(12))
def test_elements_are_the_records(save: Save, engine: str, seed: int) -> None:
    data, path, elements = draw_document(random.Random(seed))
    sources = [data, save(data), save(gzip.compress(data), "a.gz"), save(lzma.compress(data), "b")]
    for source, chunk_size in zip(itertools.cycle(sources), CHUNK_SIZES):
        options = {"path": path, "engine": engine, "chunk_size": chunk_size}
        records = list(cleave.records(source, **options))
        assert [json.loads(record) for record in records] == elements
        spans = cleave.split(source, spans=True, **options)
        assert [data[start:end] for start, end in spans] == records
        assert cleave.split(source, count=True, **options) == len(elements)
        assert not list(cleave.check(source, **options))
        for invalid in (None, "fail"):
            lines = cleave.records(source, one_line=True, invalid=invalid, **options)
            assert list(lines) == list(map(one_line, records))


@pytest.mark.parametrize("seed", range(6))
def test_ranges_parts_and_summaries(save: Save, seed: int) -> None:
    rng = random.Random(seed)
    data, path, _ = draw_document(rng)
    file = save(data)
    options = {"path": path, "chunk_size": rng.choice(CHUNK_SIZES), "one_line": seed % 2 == 0}
    whole = list(cleave.records(file, **options))
    cuts = [0, *sorted(rng.sample(range(1, len(data)), 8)), len(data)]
    ranges = [(begin, end - begin) for begin, end in itertools.pairwise(cuts)]
    carries = cleave.combine([cleave.summarize(file, range=span, **options) for span in ranges])
    for given in (carries, [None] * len(ranges)):
        pieces = zip(ranges, given, strict=False)
        shares = [
            cleave.records(file, range=span, carry=carry, **options) for span, carry in pieces
        ]
        assert [record for share in shares for record in share] == whole
    assert set(cleave.split(file, path=path, parts=4)) <= set(cleave.split(file, path=path))


def python_reads(data: bytes, keys: list[str]) -> Any:
    """The array under the keys, or None."""
    try:
        value = json.loads(data.decode())
        for key in keys:
            value = value[key]
    except (ValueError, KeyError, TypeError):
        return None
    return value if isinstance(value, list) else None


def test_damage_passes_only_if_python_reads_it() -> None:
    rng = random.Random(1)
    items = [{"n": 1.5, "s": 'a"]'}, [True, None]] * 3
    sound = json.dumps({"m": items, "d": {"x": "é", "i": items, "y": items}, "z": {}}, indent=1)
    whole = sound.encode()
    cases = [whole[:size] for size in range(0, len(whole), 7)]
    for _ in range(500):
        at, new = rng.randrange(len(whole)), rng.choice([b"", *map(str.encode, '"\\{}[],:x0\n')])
        cases.append(whole[:at] + new + whole[at + rng.randrange(2) :])
    for data in cases:
        outcomes = []
        for chunk_size in (64, None):
            try:
                records = cleave.records(data, path="d.i", invalid="fail", chunk_size=chunk_size)
                outcomes.append([json.loads(record) for record in records])
            except cleave.InputError as error:
                outcomes.append(str(error))
        assert outcomes[0] == outcomes[1], data
        assert python_reads(data, ["d", "i"]) == (
            None if isinstance(outcomes[0], str) else outcomes[0]
        ), data


def test_damage_after_the_array_fails_every_result_and_the_last_range(save: Save) -> None:
    file = save(b'{"a":[1,2,3],"b":[' + b"0," * 100_000)
    for flags in ([], ["--count"], ["--parts", 2], ["--range", "10:1"], ["--invalid", "fail"]):
        assert "cut short after" in run("split", "--path", "a", *flags, file, status=1)[1]
    assert run("split", "--path", "a", "--records", file, status=1)[0] == b"1\n2\n3\n"
    assert run("split", "--path", "a", "--records", "--range", "0:9", file)[0] == b"1\n2\n"
    with pytest.raises(cleave.InputError, match="cut short after"):
        cleave.records(file, path="a")


def test_a_checksum_after_the_array_counts() -> None:
    packed = bytearray(gzip.compress(b'{"a":[1],"b":"%s"}' % (b"x" * 300_000)))
    packed[-6] ^= 1
    assert "gzip" in run("split", "--path", "a", input=bytes(packed), status=1)[1]


def test_check_names_lines_of_the_document() -> None:
    data = b'{"m": 1,\n"a": [\n{"x": 1},\n{"x": }\n]}'
    output, _ = run("check", "--path", "a", "--explain", input=data, status=1)
    assert output.startswith(b"<stdin>:4: syntax")


def test_only_a_check_refuses_nan_around_the_array() -> None:
    data = json.dumps({"m": [float("nan"), -float("inf")], "a": [1], "z": float("inf")}).encode()
    assert cleave.split(data, path="a", count=True) == 1
    with pytest.raises(cleave.InputError, match="found 'N'"):
        cleave.check(data, path="a")


def test_pipe_in_another_encoding() -> None:
    data = json.dumps({"é": [{"a": "ü"}, 2], "z": [3]}, ensure_ascii=False, indent=1)
    output, _ = run("split", "--path", "é", "--records", "--one-line", input=data.encode("utf-16"))
    assert output.decode() == '{"a":"ü"}\n2\n'


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--path", ""], "such as data.items"),
        (["--path", ".a"], "such as data.items"),
        (["--path", "a\\"], "such as data.items"),
        (["--path", "a" * 256], "1 to 255 bytes"),
        (["--path", "a", "--format", "jsonl"], "--path does not go with --format jsonl"),
        (["--one-line"], "--one-line goes with --records"),
        (["--one-line", "--records", "--format", "csv"], "--one-line does not go with"),
    ],
)
def test_usage(flags: list[str], words: str) -> None:
    assert words in run("split", *flags, input=b"{}", status=2)[1]


@pytest.mark.parametrize("format", ["json", "json-array", "jsonl"])
@pytest.mark.parametrize("invalid", [None, "skip"])
def test_one_line(engine: str, format: str, invalid: str | None) -> None:
    rng = random.Random(format)
    values = [draw_value(rng, 4) for _ in range(300)] + [[" \\"] * 200_000]
    texts = [json.dumps(value, indent=None if format == "jsonl" else 1) for value in values]
    data = (f"[{' , '.join(texts)}]" if format == "json-array" else " \r\n ".join(texts)).encode()
    lines = [json.dumps(value, separators=(",", ":")).encode() for value in values]
    options = {"format": format, "one_line": True, "invalid": invalid, "engine": engine}
    for chunk_size in (64, 1000, None):
        assert list(cleave.records(data, strip=True, chunk_size=chunk_size, **options)) == lines
    if format == "jsonl":
        assert b"".join(cleave.records(data, **options)) == b"\n".join(lines)


def test_one_line_tells_the_format_of_a_pipe() -> None:
    for data in (b'[\n {"a": 1},\n "b c"\n]', b'{\n "a": 1\n}\n"b c"', b'{"a": 1}\r\n "b c" \r\n'):
        assert run("split", "--records", "--one-line", input=data)[0] == b'{"a":1}\n"b c"\n'


def test_one_line_leaves_rejects_as_they_are() -> None:
    options = {"format": "jsonl", "one_line": True, "invalid": "skip", "rejects": True}
    records = cleave.records(b'[1, 2]\n[1 2, "\n[ 3 ]\n', **options)
    assert (list(records), list(records.rejects)) == ([b"[1,2]\n", b"[3]\n"], [b'[1 2, "\n'])


@pytest.mark.parametrize(
    ("document", "path"),
    [
        ({"type": "FeatureCollection", "features": [{"a": [{"b": 1}]}]}, "features"),
        ({"links": [{"a": 1}], "ids": [0] * 99, "d": {"i": [{"a": 1}] * 20_000}}, "d.i"),
        ({"d": {"n": 1}, "a.b": {"x y": [{}]}}, "'a\\.b.x y'"),
        ({"a": [1], "b": [], "c": [[{}]], "d": {"e": {}}, "\n": [{}]}, None),
    ],
)
def test_an_array_of_objects_is_pointed_out(save: Save, document: Any, path: str | None) -> None:
    for indent in (None, 1):
        file = save(json.dumps(document, indent=indent).encode(), "t.json")
        output, said = run("split", "--count", file)
        assert output == b"1\n"
        assert said.endswith(f"give --path {path}\n") if path else not said


def test_no_warning_where_a_path_is_not_wanted(save: Save) -> None:
    data = b'{"a": [{"b": 1}]}'
    with pytest.warns(cleave.InputWarning, match="--path a"):
        cleave.split(save(data, "t.json"))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cleave.check(save(data, "t.json"))
        cleave.split(save(data, "t.json"), format="json")
        cleave.split(save(data, "t.json"), path="a")
        cleave.split(save(data * 2, "t.json"))

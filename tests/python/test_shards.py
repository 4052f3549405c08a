"""`cleave shard` and `cleave.shard`."""

import gzip
import io
import json
import os
import resource
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest

import cleave
from table_command import command, pa
from test_many_files import cleave_command, in_folder, write  # noqa: F401

pytestmark = pytest.mark.usefixtures("in_folder")

HEADER = b"id,note\n"
ROWS = HEADER + b"".join(b"%d,some words\n" % i for i in range(100))


def shard(*arguments, output="out/p{}", **keywords):
    """The pieces' bytes."""
    names, _ = cleave_command("shard", "-o", output, *arguments, **keywords)
    return contents(names.splitlines())


def refusal(*arguments, output="out/p{}", status=2, **keywords):
    """The message of a command that must change nothing."""
    before = tree()
    names, errors = cleave_command("shard", "-o", output, *arguments, status=status, **keywords)
    assert (names, tree()) == ("", before)
    return errors


def contents(names):
    return [pa.input_stream(name).read() for name in names]


def tree():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def draw_csv(random, count):
    notes = ["plain", '"looks like\n7,a row"', '"say ""hi"""', "", '"' + "long\n" * 400 + '"']
    end = random.choice(["\n", "\r\n"])
    rows = [f"{i},{random.choices(notes, [9, 9, 9, 9, 1])[0]}{end}" for i in range(count)]
    return f"id,note{end}".encode(), [row.encode() for row in rows]


# Where the cuts fall


@pytest.mark.parametrize("seed", range(12))
def test_pieces_are_cut_where_split_cuts(seed, engine):
    random = Random(seed)
    header, rows = draw_csv(random, random.randint(1, 2000))
    data = header + b"".join(rows)
    write({"a.csv": data, "a.csv.gz": data})
    cut = random.choice(
        [{"parts": random.randint(1, 40)}, {"part_size": random.randint(200, 9000)}]
    )
    edges = cleave.split(data, header=True, **cut)
    expected = [header + data[start:end] for start, end in pairwise(edges)]
    sources = ["a.csv", ["a.csv"], data] + ["a.csv.gz"] * ("part_size" in cut)
    for source in sources:
        for chunk_size in (None, random.choice([64, 200, 1000])):  # small ones make sections
            options = {"chunk_size": chunk_size, "engine": engine, "format": "csv", **cut}
            names = cleave.shard(source, "p{}", overwrite=True, **options)
            assert names == [f"p{i:05}" for i in range(len(expected))]
            assert contents(names) == expected
            assert (names.report.count, names.report.input_bytes) == (len(rows), len(data))


def jobs_run(client):
    lines = client.status("prometheus").splitlines()
    return sum(
        int(line.split()[1]) for line in lines if line.startswith("cleave_engine_jobs_total")
    )


@pytest.mark.parametrize(
    ("options", "start", "record", "end"),
    [
        ({"format": "csv", "comment": "#"}, "x;y\n", '#"\n{};"a\n\\"b"\r\n\n', "1;2"),
        ({"format": "csv"}, "x\n", "{}\n\n", ""),
        ({"format": "csv"}, "x,y\n", "{},a,\n", ""),
        ({"format": "csv", "header": False, "quoting": "line"}, "", '{},"a\n', ""),
        ({"format": "jsonl"}, "", " [{}]\r\n\n", "1"),
        ({"format": "json"}, "", '[{},\n"]"] ', "7"),
        ({"format": "json-array"}, "[", '[{},\n"]"], ', "7]"),
        ({"format": "lines", "lines_per_record": 4}, "", "@{}\nAC\n+\n@I\n", "\n"),
        ({"format": "lines", "starts_with": ">"}, "", ">{}\nAC\nGT\n", ">"),
        ({"delimiter": "||"}, "", "{}|||", ""),
    ],
)
def test_sections_give_the_pieces_of_one_job(options, start, record, end):
    write({"a": start + "".join(map(record.format, range(1000))) + end})
    with cleave.Client() as client:
        whole = client.shard(["a"], "one{}", part_size=211, **options)
        before = jobs_run(client)
        in_sections = client.shard("a", "many{}", part_size=211, chunk_size=64, **options)
        assert jobs_run(client) - before > 4
    assert contents(in_sections) == contents(whole)
    assert in_sections.report.input_bytes == os.path.getsize("a")


@pytest.mark.parametrize("count", [1, 7, 300, 301])
def test_pieces_of_so_many_records_span_files(count):
    header, rows = draw_csv(Random(count), 300)
    files = {"a.csv": header + b"".join(rows[:99]), "b.csv.gz": header + b"".join(rows[99:])}
    assert shard("--part-records", str(count), "--chunk-size", "500", *write(files)) == [
        header + b"".join(rows[at : at + count]) for at in range(0, 300, count)
    ]


def test_a_remote_file_has_a_known_size():
    fsspec = pytest.importorskip("fsspec")
    with fsspec.open("memory://shards/a.csv", "wb") as file:
        file.write(ROWS)
    remote = cleave.shard("memory://shards/a.csv", "remote{}", parts=3)
    assert contents(remote) == shard("--parts", "3", *write({"a.csv": ROWS}))


def test_sizes_count_through_all_files():
    files = {"a": "1\n2\n3\n", "b": "", "c": "4\n5\n6\n7\n8\n"}
    pieces = [b"1\n2\n", b"3\n4\n", b"5\n6\n", b"7\n8\n"]
    assert shard("--parts", "4", *write(files)) == pieces
    packed = write({f"{name}.gz": text for name, text in files.items()})
    assert shard("--part-size", "4", "--overwrite", *packed) == pieces
    assert "known size" in refusal("--parts", "4", "--overwrite", *packed)
    assert "known size" in refusal("--parts", "4", "--overwrite", input=b"1\n")


@pytest.mark.parametrize("ending", ["", ".gz", ".zst"])
def test_large_pieces_and_long_records(ending):
    rows = [b"%d,%s\n" % (i, b"%x" % Random(i).getrandbits(400)) for i in range(60_000)]
    rows[20_000] = b'0,"' + b"long\n" * 900_000 + b'"\n'
    write({"a.csv": HEADER + b"".join(rows)})
    expected = [HEADER + b"".join(rows[:40_000]), HEADER + b"".join(rows[40_000:])]
    names = cleave.shard("a.csv", "a{}" + ending, part_records=40_000)
    assert contents(names) == expected
    assert cleave.split(names, header=True, count=True) == len(rows)
    others = cleave.shard("a.csv", "b{}" + ending, part_records=40_000, chunk_size=70_000)
    assert Path(others[0]).read_bytes() == Path(names[0]).read_bytes()


# What a piece holds


@pytest.mark.parametrize(
    ("flags", "files", "expected"),
    [
        ([], {"a.csv": "x,y\n1,2", "b.csv": "x,y\r\n3,4"}, ["x,y\n1,2\n3,4\n"]),
        ([], {"a.csv": "", "b.csv": "x,y", "c.csv": "x,y\n1,2\n", "d": ""}, ["x,y\n1,2\n"]),
        ([], {"a.csv": "\ufeffSales,,\n,,\nid,name,qty\n1,A,3\n\n"}, ["id,name,qty\n1,A,3\n"]),
        ([], {"a.csv": "x\n1\n\n3\n"}, ["x\n1\n\n", "x\n3\n"]),
        ([], {"a.csv": "x;y\n1;é\n".encode("utf-16")}, ["x;y\n1;é\n"]),
        ([], {"a.csv": b"caf\xe9,y\n1,2\n"}, [b"caf\xe9,y\n1,2\n"]),
        ([], {"a.csv": "x,y\n", "b.csv": ""}, []),
        (["--no-header"], {"a": '1,"\n"\n3,4\n5,6'}, ['1,"\n"\n3,4\n', "5,6\n"]),
        (["--header"], {"a": "1,2\n3,4\n"}, ["1,2\n3,4\n"]),
        (["--escape", "\\\\"], {"a": "x,y\n1,a\\\n", "b": "x,y\n2,b"}, ["x,y\n1,a\\\n\n2,b\n"]),
        (
            ["--quote-escape", "\\\\"],
            {"a.csv": 'x,y\n1,"a \\"b\\", c"\n', "b.csv": "x,y\n2,d\n"},
            ['x,y\n1,"a \\"b\\", c"\n2,d\n'],
        ),
        (["--delimiter", "||"], {"a": "1||2||3"}, ["1||2||", "3||"]),
        (
            ["--format", "lines", "--starts-with", ">"],
            {"a": ">a\nC\n>b\n>c"},
            [">a\nC\n>b\n", ">c\n"],
        ),
        (
            [],
            {"a.json": '[{"a":\n 1}, "x y"]', "b.jsonl": "[ 3 ]"},
            ['{"a":1}\n"x y"\n', "[ 3 ]\n"],
        ),
        ([], {"a.json": '{\n "a": 1\n}\n{\n}'}, ['{"a":1}\n{}\n']),
        (["--path", "d.e"], {"a": '{"d": {"e": [1, [ 2 ], 3]}, "f": 4}'}, ["1\n[2]\n", "3\n"]),
    ],
)
def test_records_keep_their_header_and_end_their_lines(flags, files, expected):
    pieces = shard("--part-records", "2", *flags, *write(files))
    assert pieces == [text if isinstance(text, bytes) else text.encode() for text in expected]


def test_a_large_array_becomes_json_lines():
    values = [{"id": i, "text": "a, ] b" * (i % 7)} for i in range(3000)]
    write({"a.json": json.dumps(values, indent=1)})
    pieces = shard("--parts", "5", "--chunk-size", "256", "a.json")
    assert len(pieces) == 5
    assert [json.loads(line) for piece in pieces for line in piece.splitlines()] == values


@pytest.mark.parametrize("chunk_size", ["64", "1M"])
def test_one_line_drops_the_white_space_of_json_lines(chunk_size, engine):
    values = [{"id": i, "text": ['a "  b'] * (i % 7)} for i in range(500)]
    write({"a.jsonl": "\r\n".join(f" {json.dumps(value)}\t" for value in values)})
    expected = "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values)
    pieces = shard("--one-line", "--parts", "3", "--chunk-size", chunk_size, "a.jsonl")
    assert len(pieces) == 3 and b"".join(pieces).decode() == expected
    options = {"one_line": True, "parts": 3, "chunk_size": chunk_size, "engine": engine}
    assert contents(cleave.shard("a.jsonl", "python/{}", **options)) == pieces


def test_the_ending_of_a_binary_format_is_refused():
    write({"a.csv": ROWS})
    for output in ("r/{}.parquet", "{}.ARROW", "{}.parquet.gz", "{}/rows.snappy.parquet"):
        assert "as text" in refusal("--parts", "1", "a.csv", output=output)
    with pytest.raises(cleave.UsageError, match=r"not \.feather files"):
        cleave.shard("a.csv", "{}.feather", parts=1)
    for output in ("was.parquet/{}.csv", "{}.arrow/rows.csv", "{}.pqr"):
        assert shard("--parts", "1", "a.csv", output=output) == [ROWS]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.csv": "1,2\n3,4\n"}, "give --no-header, or --header"),
        ({"a.csv": "x,y\n1,2\n", "b.csv": "y,x\n1,2\n"}, "b.csv: its header differs"),
        ({"a.csv": "x,y\n", "b.csv": "y,x\n"}, "b.csv: its header differs"),
        ({"a.csv": "x,y\n1,2\n", "b.jsonl": "{}\n"}, "b.jsonl: its format differs"),
        ({"a.csv": 'x,y\n1,"a \\"b\\", c"\n', "b.csv": "x,y\n2,d\n"}, "give --quote-escape"),
        ({"a.tsv": 'x\ty\n1\t"a" b\n', "b.tsv": 'x\ty\n2\t"c"\n'}, "give --quote none"),
        ({"a.csv": "x, y\n1, a\n", "b.csv": "x, y\n2,b\n3, c\n"}, "give --skip-spaces"),
        ({"a.csv": ROWS + b'1,"open'}, "a.csv: line 102: "),
    ],
)
def test_bad_input_leaves_nothing(files, words):
    assert words in refusal("--part-size", "99", *write(files), status=1)


def test_the_first_fault_of_all_sections_is_told():
    rows = [b"%d,a,b\n" % i if i % 900 == 899 else b"%d,a\n" % i for i in range(5000)]
    flags = ["--parts", "16", "--chunk-size", "64", *write({"a.csv": HEADER + b"".join(rows)})]
    assert "a.csv: line 901: " in refusal("--invalid", "fail", *flags, status=1)
    kept = b"".join(piece.removeprefix(HEADER) for piece in shard("--invalid", "skip", *flags))
    assert kept == b"".join(row for row in rows if b",b" not in row)


def test_bad_records_are_set_aside():
    names = write({"a.csv": "x,y\n1,2\n3", "b.csv": "x,y\n4\n5,6\n"})
    flags = ["--part-size", "1", "--invalid", "skip", "--explain", "--rejects", "out/bad"]
    printed, errors = cleave_command("shard", *flags, "-o", "out/{}", *names)
    assert contents(printed.split()) == [b"x,y\n1,2\n", b"x,y\n5,6\n"]
    assert Path("out/bad").read_text() == "3\n4\n"
    shards = cleave.shard(names, "p{}", parts=1, invalid="skip", rejects=True, explain=True)
    assert (list(shards.rejects), shards.faults.files) == ([b"3", b"4\n"], names)
    assert errors.splitlines() == [*shards.details, "cleave: skipped 2 bad records"]


def test_lines_under_the_name_of_csv_get_a_warning():
    with pytest.warns(cleave.InputWarning, match="--format csv"):
        cleave.shard(ROWS, "p{}.csv", parts=2)


# The user's files


def test_old_pieces_go_only_with_overwrite():
    others = ["out/p1", "out/p00001.bak", "out/q00001", "out/p000001", "kept"]
    write(dict.fromkeys(["out/p00000", "out/p00007", "out/p100000", *others], "old"))
    os.symlink("../kept", "out/p00001")
    write({"a": "1\n2\n", "bad.csv": ROWS + b'"'})
    assert "out/p00000 exists: --overwrite" in refusal("--parts", "2", "a")
    refusal("--parts", "2", "--overwrite", "bad.csv", status=1)
    assert shard("--parts", "2", "--overwrite", "a") == [b"1\n", b"2\n"]
    assert set(tree()) == {"a", "bad.csv", "out", "out/p00000", "out/p00001", *others}
    assert {tree()[name] for name in others} == {b"old"}


def test_an_input_is_never_removed():
    write({"out/p00003": "1\n", "a": "2\n"})
    os.symlink("out/p00003", "link")
    flags = ["--parts", "2", "--overwrite"]
    for names in (["out/p00003"], ["a", "link"]):
        assert "out/p00003 is an input" in refusal(*flags, *names)
    with open("link", "rb") as file:
        assert "is an input" in refusal(*flags, stdin=file)
    for source in ("out", Path("link").absolute().as_uri()):
        with pytest.raises(cleave.UsageError, match="is an input"):
            cleave.shard(source, "./out/../out/p{}", parts=1, overwrite=True)
    skipping = [*flags, "--invalid", "skip", "a", "--rejects"]
    assert "replace the input" in refusal(*skipping, "a", output="new/{}")
    assert "a piece's name" in refusal(*skipping, "./new/00009", output="new/{}")


@pytest.mark.parametrize(
    ("flags", "output"),
    [
        ([], "p{}"),
        (["--parts", "2", "--part-records", "2"], "p{}"),
        (["--parts", "2"], "p"),
        (["--parts", "2"], "{}/{}"),
        (["--parts", "2"], "p{}.xz"),
        (["--parts", "2", "--format", "csv", "--one-line"], "p{}"),
        (["--parts", "2"], "memory://bucket/p{}"),
        (["--parts", "2", "--overwrite"], "folder{}"),
        (["--parts", "2", "--format", "jsonl", "--no-header"], "new/p{}"),
    ],
)
def test_bad_usage(flags, output):
    write({"a": "1\n", "folder00000/b": ""})
    refusal(*flags, "a", output=output)


def test_the_number_may_name_a_folder_and_publishing_is_undone_if_it_fails():
    write({"a": "1\n2\n3\n", "out/00000/p": "old", "out/00002": "in the way"})
    flags = ["--parts", "3", "--overwrite", "a"]
    assert "Not a directory" in refusal(*flags, output="out/{}/p", status=1)
    os.remove("out/00002")
    assert shard(*flags, output="out/{}/p") == [b"1\n", b"2\n", b"3\n"]


@pytest.mark.parametrize("output", ["new/deep/p{}", "p{}.gz"])
def test_a_failed_write_leaves_nothing(output):
    write({"a": Random(0).randbytes(3 << 20)})

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    errors = refusal("--parts", "2", "a", output=output, status=1, preexec_fn=limit)
    assert errors == f"cleave: cannot write {output}: File too large\n"
    with pytest.raises(cleave.WriteError, match="Not a directory"):
        cleave.shard("a", "a/p{}", parts=2)


def await_drafts():
    while not list(Path().glob("**/.cleave-*/*")):
        time.sleep(0.005)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(number):
    flags = ["--part-records", "5000", "--invalid", "skip", "--rejects", "new/bad", "-o", "new/p{}"]
    with subprocess.Popen([command()[0], "shard", *flags], stdin=subprocess.PIPE) as process:
        process.stdin.write(b"line\n" * 100_000)
        process.stdin.flush()
        await_drafts()
        process.send_signal(number)
        assert process.wait() == -number
    assert tree() == {}


def feed_and_then(inlet, action):
    def run():
        inlet.write(b"line\n" * 100_000)
        await_drafts()
        action()

    threading.Thread(target=run).start()


def test_ctrl_c_or_a_deadline_in_python_leaves_nothing(pipe):
    feed_and_then(pipe[1], lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        cleave.shard(pipe[0], "new/p{}.gz", part_records=5000)
    assert tree() == {}
    with pytest.raises(cleave.DeadlineError):
        cleave.shard(pipe[0], "new/p{}", part_records=5000, deadline=0.05)
    assert tree() == {}


def test_a_file_that_appears_meanwhile_is_kept(pipe):
    feed_and_then(pipe[1], lambda: (write({"p00001": "theirs"}), pipe[1].close()))
    with pytest.raises(cleave.UsageError, match="p00001 exists"):
        cleave.shard(pipe[0], "p{}", part_records=5000)
    assert tree() == {"p00001": b"theirs"}


def test_a_source_that_fails_or_a_lost_daemon_leaves_nothing(serve, pipe):
    with pytest.raises(EOFError):
        cut_short = gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(ROWS * 2000)[:-20]))
        cleave.shard(cut_short, "new/p{}", part_size="64K")
    with serve() as (daemon, socket), cleave.Client(socket) as client:
        feed_and_then(pipe[1], daemon.kill)
        with pytest.raises(cleave.UnavailableError):
            client.shard(pipe[0], "new/p{}", part_records=5000)
    assert tree() == {}


# Limits


@pytest.mark.parametrize(
    "flags", [["--memory", "32M"], ["--user-queued", "2", "--user-running", "1"]]
)
def test_a_small_daemon_will_do(serve, flags):
    data = b"".join(b"%099d\n" % i for i in range(1000)) * 200
    with serve(*flags) as (_, socket), cleave.Client(socket) as client:
        names = client.shard(*write({"a": data}), "p{}", parts=16, chunk_size="64K")
    assert (len(names), b"".join(contents(names)) == data) == (16, True)


def test_threads_share_a_client_and_leak_nothing():
    def run(index):
        names = cleave.shard("a.csv", f"{index}/p{{}}", parts=4, chunk_size=1000)
        return cleave.split(names, format="csv", header=True, count=True)

    header, rows = draw_csv(Random(0), 3000)
    write({"a.csv": header + b"".join(rows)})
    run("first")
    descriptors = len(os.listdir("/proc/self/fd"))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(12))) == [3000] * 12
    assert len(os.listdir("/proc/self/fd")) <= descriptors

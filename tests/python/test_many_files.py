"""Many files as one input, in the command and in Python."""

import ctypes
import gzip
import json
import os
import resource
import subprocess
import threading
import time
import warnings
from pathlib import Path
from random import Random

import pytest

import cleave
import random_json
from table_command import command, from_stream, pa, read, run

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    """Saves texts under their names, packed if those say so, and returns the names."""
    for name, text in files.items():
        data = text if isinstance(text, bytes) else text.encode()
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(gzip.compress(data, 1) if name.endswith(".gz") else data)
    return list(files)


def cleave_command(*arguments, status=0, **keywords):
    ending = subprocess.run(
        [command()[0], *arguments], capture_output=True, check=False, **keywords
    )
    assert ending.returncode == status, ending.stderr
    return ending.stdout.decode(), ending.stderr.decode()


def tables_of(paths, kind="csv", **options):
    """A whole table is guessed, and a scan surveyed."""
    whole = getattr(cleave, f"read_{kind}")(paths, **options).to_arrow()
    scanned = pa.table(getattr(cleave, f"scan_{kind}")(paths, **options))
    whole.validate(full=True)
    scanned.validate(full=True)
    return whole, scanned


def table_of(paths, kind="csv", **options):
    whole, scanned = tables_of(paths, kind, **options)
    assert whole.equals(scanned)
    return whole


# Records


def test_counts_are_listed_as_wc_does():
    names = write({"a.csv": 'x\n"1\n2"\n', "b.txt.gz": 'x\n"1\n2"\n', "c\n": ""})
    assert cleave_command("split", "--count", *names)[0] == (
        "2 a.csv\n3 b.txt.gz\n0 c\\x0a\n5 total\n"
    )
    assert cleave.split(names, count=True) == 5


@pytest.mark.parametrize(
    ("flags", "files", "expected"),
    [
        ([], {"a": "1\n2", "b": "", "c.gz": "3\n", "d": "4"}, "1\n2\n3\n4\n"),
        (["--header"], {"a.csv": "x,y\n1,2", "b.csv": "x;y\r3;4\r"}, "1,2\n3;4\r"),
        (["--delimiter", "||"], {"a": "1||2|", "b": "3||"}, "1||2|||3||"),
        (["--strip", "-z"], {"a": "1\n2", "b": "3\n"}, "1\x002\x003\x00"),
        ([], {"a.json": "[1, 2]", "b.jsonl": "3", "c.json": "[4]"}, "1\n2\n3\n4\n"),
    ],
)
def test_each_file_ends_its_last_record(flags, files, expected):
    assert cleave_command("split", "--records", *flags, *write(files))[0] == expected


def test_a_check_names_the_files():
    names = write({"a.jsonl": "{}\n{", "b.jsonl": "{}\n", "c.jsonl.gz": "x\n"})
    output, errors = cleave_command("check", "--rejects", "bad", *names, status=1)
    assert output == "a.jsonl\t3\ttruncated\nc.jsonl.gz\t0\tsyntax\n"
    assert errors.endswith("cleave: 2 of 4 records are bad\n")
    assert Path("bad").read_text() == "{\nx\n"
    output, _ = cleave_command("check", "--explain", *names, status=1)
    assert [line.split(": ")[0] for line in output.splitlines()] == ["a.jsonl:2", "c.jsonl.gz:1"]
    faults = cleave.check(names, explain=True)
    assert list(faults) == [(3, "truncated"), (0, "syntax")]
    assert faults.files == pa.table(faults)["file"].to_pylist() == ["a.jsonl", "c.jsonl.gz"]
    assert faults.details == output.splitlines()
    assert pa.table(cleave.stream(names, "check")).equals(pa.table(faults))


def test_an_error_names_its_file_and_follows_the_records_in_front():
    names = write({"a.csv": "1\n", "b.csv": '2\n"3', "c.csv": '"'})
    output, errors = cleave_command("split", "--records", *names, status=1)
    assert output == "1\n2\n"
    assert errors.startswith("cleave: b.csv: line 2: ")
    with pytest.raises(cleave.InputError, match=r"^b\.csv: line 2: ") as raised:
        cleave.records(names)
    assert raised.value.position == 2
    assert "nowhere" in cleave_command("check", "a.csv", "nowhere", status=1)[1]


def test_a_missing_file_raises_the_same_alone_and_in_a_list():
    write({"a.csv": "n\n1\n"})
    for source in ("nope.csv", ["nope.csv"], ["a.csv", "nope.csv"]):
        with pytest.raises(FileNotFoundError) as raised:
            cleave.read_csv(source)
        assert raised.value.filename == "nope.csv"


def test_the_command_suggests_a_glob_for_a_folder_where_it_takes_many_files():
    write({"in/a.csv": "n\n1\n"})
    for arguments in (["table", "in"], ["table", "in/"], ["check", "in/a.csv", "in"]):
        assert cleave_command(*arguments, status=1)[1].endswith("for its files, give in/*\n")
    assert cleave_command("split", "in", status=1)[1].endswith("is a directory\n")


def test_a_long_record_is_blamed_on_its_file():
    names = write({"a.csv": "1\n", "b.csv": "2\n" + "3" * 500 + "\n"})
    _, errors = cleave_command("split", "--records", "--max-record-size", "99", *names, status=1)
    assert errors.startswith("cleave: b.csv: line 2: the record that starts at byte 2 is longer")


@pytest.mark.parametrize(
    "arguments",
    [
        ["split"],
        ["split", "--parts", "2"],
        ["split", "--count", "--range", "0:1"],
        ["split", "--count", "-o", "b"],
        ["check", "-"],
        ["table", "/dev/null"],
        ["transduce", "--machine", "json-minify"],
    ],
)
def test_what_needs_one_file(arguments):
    cleave_command(*arguments, *write({"a": "1\n", "b": "2\n"}), status=2)


def test_pipes_are_opened_in_their_turn():
    write({"a": "1\n" * 10})
    os.mkfifo("p")
    os.mkfifo("q")
    writer = threading.Thread(target=write, args=({"p": "2\n" * 500_000, "q": "3\n"},))
    writer.start()
    output, _ = cleave_command("split", "--count", "a", "p", "q", "a")
    writer.join()
    assert output == "10 a\n500000 p\n1 q\n10 a\n500021 total\n"


def test_few_descriptors_serve_many_files():
    names = write({f"{i:04}.csv": f"n\n{i}\n" for i in range(1000)})
    ending = subprocess.run(
        command(*names),
        capture_output=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
    )
    assert from_stream(ending.stdout)["n"].to_pylist() == list(range(1000))


@pytest.mark.parametrize(
    "flags", [["--memory", "32M"], ["--user-queued", "2", "--user-running", "1"]]
)
def test_files_that_run_ahead_leave_room_for_the_first(serve, flags):
    text = "".join(f"{i},some words\n" for i in range(100_000))
    names = write({"a.csv.gz": "n,s\n" + text, "b.csv": "n,s\n" + text}) * 12
    with serve(*flags) as (_, socket), cleave.Client(socket) as client:
        assert sum(map(len, client.scan_csv(names))) == 2_400_000
        assert len(client.read_csv(names)) == 2_400_000


def test_a_set_can_be_left_cancelled_or_late():
    names = write({"a.gz": "line\n" * 500_000}) * 200
    with cleave.Client() as client:
        next(iter(client.stream(names, "records")))
        job = client.stream(names, "records")
        job.cancel()
        with pytest.raises(cleave.CancelledError):
            list(job)
        with pytest.raises(cleave.DeadlineError):
            client.split(names, count=True, deadline=0.005)
        assert client.split(names[:2], count=True) == 1_000_000
        _left_running = client.stream(names, "records")


# Paths


def test_folders_and_globs_are_sorted_and_leave_out_hidden_files():
    shown = ["d/a.csv", "d/b/c.csv", "d/c.csv"]
    write(dict.fromkeys([*shown[::-1], "d/.a.csv", "d/_a.csv", "d/_b/c.csv", "[a].csv"], "x\n1\n"))

    def files(source):
        return cleave.read_csv(source, source_column="file").to_arrow()["file"].to_pylist()

    assert files("d") == files("d/**/*.csv") == files("d/**/**") == shown
    assert files("./d/_b/*.csv") == ["./d/_b/c.csv"]
    assert files("d/*.csv") == ["d/a.csv", "d/c.csv"]
    assert files(["d/c.csv", "d/b", "d/_*.csv"]) == ["d/c.csv", "d/b/c.csv", "d/_a.csv"]
    assert files("[a].csv") == ["[a].csv"]
    assert files(b"x\n1\n") == ["-"]
    with pytest.raises(FileNotFoundError):
        files("d/*.tsv")
    with pytest.raises(cleave.UsageError, match="empty"):
        files([])
    with pytest.raises(cleave.UsageError, match="one file"):
        cleave.split(shown)


# Tables


def test_columns_are_matched_by_name(engine):
    names = write({"a.csv": "x,y\n1,a\n", "b.csv.gz": "z;x\ntrue;2.5\n", "c.csv": "w\n"})
    assert table_of(names, engine=engine, source_column="from").to_pydict() == {
        "x": [1.0, 2.5],
        "y": ["a", None],
        "z": [None, True],
        "w": [None, None],
        "from": names[:2],
    }
    chosen = table_of(names, engine=engine, columns=["z", "w"], types={"w": "decimal(9,2)"})
    assert chosen.to_pydict() == {"z": [None, True], "w": [None, None]}
    assert chosen.schema.types == [pa.bool_(), pa.decimal128(9, 2)]


@pytest.mark.parametrize("place", [0, 5, 39])
@pytest.mark.parametrize(
    ("usual", "odd", "kind"),
    [
        ("1", "1.5", pa.float64()),
        ("1.5", "9007199254740993", pa.string()),
        ("", "7", pa.int64()),
        ("03/04/2024", "13/04/2024", pa.date32()),
        ("04/13/2024", "13/04/2024", pa.string()),
        ("2024-01-02", "2024-01-02 03:04", pa.timestamp("us")),
    ],
)
def test_one_value_anywhere_decides_a_type(place, usual, odd, kind):
    rows = [f"k,{odd if i == place else usual}\n" for i in range(40)]
    names = write({f"{i:02}.csv": "k,v\n" + row for i, row in enumerate(rows)})
    table = table_of(names)
    assert table["v"].type == kind
    assert table.equals(cleave.read_csv(("k,v\n" + "".join(rows)).encode()).to_arrow())


def test_a_late_row_of_a_late_file_voids_the_guess():
    write({"a.csv": "v\n1\n", "b.csv.gz": "v\n" + "2\n" * 100_000 + "0.5\n"})
    names = ["a.csv"] * 20 + ["b.csv.gz", "a.csv"]
    assert table_of(names)["v"].to_pylist() == [1] * 20 + [2] * 100_000 + [0.5, 1]
    assert cleave.read_csv(names).report.count == 100_022


def test_commas_in_one_file_do_not_settle_the_marks_of_another():
    names = write({"a.csv": "k,v\na,3\n", "b.csv": "k;v\nb;1.200\n"})
    for function in (cleave.read_csv, cleave.scan_csv):
        with pytest.warns(cleave.InputWarning, match="column 'v' stays text"):
            assert pa.table(function(names))["v"].to_pylist() == ["3", "1.200"]


def test_warnings_come_once_and_name_their_file():
    names = write({"a.csv": "k,d\na,03/04/2024\n,\n", "b.csv": "k,d\nb,03/04/2024\n"})
    lines = sorted(run(*names).stderr.splitlines())
    assert [line[:35] for line in lines] == [
        "cleave: warning: a.csv: dropped 1 r",
        "cleave: warning: column 'd' stays t",
    ]
    with pytest.warns(cleave.InputWarning) as caught:
        cleave.read_csv(names)
    assert sorted(f"cleave: warning: {warning.message}" for warning in caught) == lines


def test_bad_rows_of_many_files():
    names = write({"a.csv": "x,y\n1,2\n3", "b.csv": "x,y\n4\n5,6\n"})
    assert run(*names, status=1).stderr.startswith("cleave: a.csv: line 3: ")
    ending = run("--invalid", "skip", "--rejects", "bad", "--explain", *names)
    assert from_stream(ending.stdout)["x"].to_pylist() == [1, 5]
    assert Path("bad").read_text() == "3\n4\n"
    assert [line.split(": ")[0] for line in ending.stderr.splitlines()] == [
        "a.csv:3",
        "b.csv:2",
        "cleave",
    ]
    table = cleave.read_csv(names, invalid="skip", rejects=True)
    assert (table.faults.files, table.report.bad_count) == (names, 2)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--columns", "q", "a.csv", "b.csv"], 1, "no column is named 'q'; there are 'x', 'y'"),
        (["--type", "q=int8", "a.csv", "b.csv"], 1, "no column is named 'q'"),
        (["--columns", "q", "c.jsonl", "c.jsonl"], 1, "the first records have 'z'"),
        (["--source-column", "y", "a.csv", "b.csv"], 2, "named 'y' already"),
        (["--source-column", "z", "c.jsonl"], 2, "named 'z' already"),
        (["a.csv", "c.jsonl"], 1, "c.jsonl: its format is jsonl"),
        (["c.jsonl", "a.csv"], 1, "a.csv: its format is csv"),
        (["a.csv", "d.csv"], 1, "d.csv: line 1 looks like the rows below it"),
    ],
)
def test_table_errors(arguments, status, words):
    write({"a.csv": "x\n1\n", "b.csv": "y\n1\n", "c.jsonl": '{"z":1}', "d.csv": "1\n2\n"})
    assert words in run(*arguments, status=status).stderr


def test_an_empty_file_goes_with_any_format():
    write({"a.csv": "x\n1\n", "b.jsonl": '{"x":1}', "none.csv": "", "none.jsonl": ""})
    for name in ("a.csv", "b.jsonl"):
        assert read("none.csv", "none.jsonl", name, "none.csv").to_pydict() == {"x": [1]}
    assert read("none.csv", "none.jsonl").shape == table_of(["none.csv"] * 2).shape == (0, 0)


def test_names_fill_batches_of_any_size():
    name = "n" * 200 + ".csv"
    write({name: "x\n" + "1\n" * 50_000, "b.csv": "y\n2\n"})
    table = table_of([name, "b.csv"], source_column="from")
    assert table["from"].to_pylist() == [name] * 50_000 + ["b.csv"]
    assert table["y"].null_count == 50_000


def assert_like_one_file(lines, cuts, **options):
    parts = [lines[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    names = write({f"{i:02}.jsonl": b"\n".join(part) for i, part in enumerate(parts)})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        one = cleave.read_json(b"\n".join(lines), format="jsonl", **options).to_arrow()
        for table in tables_of(names, "json", **options):
            assert table.schema == one.schema
            assert str(table.to_pylist()) == str(one.to_pylist())  # so that NaN is NaN
    return one


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLEAVE_TEST_SEEDS", "20"))))
def test_json_files_give_the_table_of_their_lines(seed, engine):
    random = Random(seed)
    lines = random_json.draw_lines(random, 20_000, damaged=0.02)
    cuts = sorted(random.randint(0, len(lines)) for _ in range(random.choice([1, 40])))
    assert_like_one_file(lines, cuts, invalid="skip", engine=engine)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"columns": ["u.g", "u", "l"]},
        {"columns": ["u.g.lat"], "types": {"late": "int8"}},
        {"types": {"u.g": "struct<lat:float32>", "late": "int8"}},
        {"columns": ["late", "u.g.lat"], "types": {"u.g.lat": "float32", "late": "int8"}},
    ],
)
def test_json_places_are_learnt_over_files(options):
    records = [
        *[{"l": [], "u": {}, "n": None}] * 20,
        {"u.g": {"lat": 1}, "l": [[None]], "big": 2**60},
        {"u": {"h": True, "g": {"lat": 2.5}}, "l": [[{"\0": 1}]], "big": 0.5},
        *({"map": {f"{i}.{k}": 1 for k in range(400)}} for i in range(3)),
        {"late": 1, "n": 'a"', '"\0\\': 1},
    ]
    lines = [json.dumps(record).encode() for record in records]
    assert_like_one_file(lines, range(1, len(lines)), **options)


def test_json_files_are_read_once_if_all_types_are_given():
    lines = '{"n": 1}\n' * 500_000
    names = write({"a.jsonl.gz": lines, "b.jsonl.gz": lines + "{"})
    options = {"columns": ["n"], "types": {"n": "int8"}}
    counts = []
    with pytest.raises(cleave.InputError, match=r"b\.jsonl\.gz.*500001"):
        counts.extend(map(len, cleave.scan_json(names, **options)))
    assert sum(counts) >= 500_000
    with pytest.raises(cleave.InputError, match="no column is named 'm'"):
        list(cleave.scan_json(names[:1] * 2, columns=["m"], types={"m": "int8"}))


@pytest.mark.parametrize(
    "options",
    [
        {"columns": ["u.b"]},
        {"columns": ["u.b"], "types": {"u.b": "int8"}},
        {"columns": ["u.z", "u.b"], "types": {"u.z": "int8", "n": "int8"}},
        {"columns": ["n"], "types": {"u.b": "int8"}},
        {"types": {"u.b": "int8"}},
    ],
)
def test_a_path_that_no_file_has_is_named(options):
    names = write({"a.jsonl": '{"u": {"z": 1}}', "b.jsonl": '{"n": 1}'})
    message = r"no column is named 'u\.b'"
    with pytest.raises(cleave.InputError, match=message):
        cleave.read_json(names, **options)
    with pytest.raises(cleave.InputError, match=message):
        list(cleave.scan_json(names, **options))


def anonymous_mib():
    status = Path("/proc/self/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) >> 10


def test_a_table_does_not_keep_the_rejects_that_ran_ahead():
    names = write({"a.csv.gz": "n,s\n" + ("1,a\n1,2," + "x" * 1000 + "\n") * 30_000}) * 12
    before = anonymous_mib()
    table = cleave.read_csv(names, invalid="skip", rejects=True).to_arrow()
    ctypes.CDLL(None).malloc_trim(0)
    assert len(table) == 360_000
    assert anonymous_mib() - before < 100


def test_a_first_file_that_starved_while_the_client_was_away_runs_again(serve, save):
    paths = [save(b"x\n" + (b"x" * 5_000_000 + b"\n") * 3, f"{i}.csv") for i in range(3)]
    with (
        serve("--no-gpu", "--memory", "48M") as (_, socket),
        cleave.Client(socket) as client,
        cleave.Client(socket) as other,
    ):
        unread = []
        for _ in range(3):
            unread.append(other.scan_csv(paths[0], header=True, types={"x": "string"}))
            time.sleep(0.2)
        scan = client.scan_csv(paths, header=True)
        time.sleep(14)  # the daemon stops a starved job after 9 s
        for each in unread:
            each.close()
        assert sum(len(batch) for batch in scan) == 9


def test_auto_converts_large_compressed_files_on_the_gpu(gpu, save):
    random = Random(1)
    words = [random.randbytes(1000).hex() for _ in range(5000)]
    packed = pa.compress("\n".join(["word", *words, ""]).encode(), "zstd", asbytes=True)
    table = cleave.read_csv([save(packed, f"{i}.csv.zst") for i in range(3)])
    assert table.report.engine == "cuda"
    assert table.to_arrow()["word"].to_pylist() == words * 3

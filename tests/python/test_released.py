"""What programs and stored files of earlier releases rely on. Never edit a file in released/."""

import json
import os
import socket
import struct
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

import cleave
import interfaces
import readings

RELEASES = sorted(Path(__file__).with_name("released").glob("*.json"))
READINGS = sorted(Path(__file__).with_name("released").glob("readings/*.json"))
FIRST_RELEASE = json.loads(RELEASES[0].read_text())

HELLO, BATCH, DONE = 2, 4, 5  # kinds of reply
# The fields that may differ: the software's name, the wording, the time.
FREE_FIELDS = {HELLO: {3}, DONE: {2, 9}}


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def release(request):
    return json.loads(request.param.read_text())


def test_all_that_is_exported_now_is_recorded(prefix):
    """A new name goes into unreleased.json, until a release records it."""
    unreleased = json.loads(Path(__file__).with_name("unreleased.json").read_text())
    assert interfaces.additions(prefix) == unreleased


def test_functions_structs_and_constants_keep_their_shape(prefix, release):
    assert interfaces.c_values(prefix, list(release["c"]), release["declarations"]) == release["c"]


def test_names_remain(prefix, release):
    assert set(release["flags"]) <= set(interfaces.flags(prefix))
    assert set(release["python"]) <= set(interfaces.python_names())
    assert set(release["wire"]) <= set(interfaces.wire_fields())
    assert set(release["status"]) <= set(interfaces.status_names())


def fields_of(message):
    """A protobuf message's values by field number. These messages hold only varints and bytes."""
    data, fields = iter(message), {}

    def varint(byte):
        return byte if byte < 128 else byte - 128 + (varint(next(data)) << 7)

    for byte in data:
        tag, value = varint(byte), varint(next(data))
        if tag & 7 == 2:
            value = bytes(next(data) for _ in range(value))
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def test_recorded_requests_get_the_recorded_replies(release):
    for conversation in release["conversations"]:
        with socket.socket(socket.AF_UNIX) as daemon:
            daemon.connect(os.environ["CLEAVE_SOCKET"])
            daemon.sendall(bytes.fromhex("".join(conversation["requests"])))
            for recorded in conversation["replies"]:
                old = fields_of(bytes.fromhex(recorded)[8:])
                new = fields_of(interfaces.frame_from(daemon)[8:])
                assert (new.keys(), new.get(1)) == (old.keys(), old.get(1))
                kind = max(old)
                given = fields_of(new[kind][0])
                for field, values in fields_of(old[kind][0]).items():
                    if field not in FREE_FIELDS.get(kind, ()):
                        assert given[field][: len(values)] == values


def test_daemon_of_0_1_is_named_as_the_cause(prefix, save):
    hello = bytes.fromhex(FIRST_RELEASE["conversations"][0]["replies"][0])
    text = b"the options has an unknown field, number 36: is cleaved too old?"
    done = bytes([0x08, 3, 0x12, len(text)]) + text  # a usage error
    refusal = bytes([0x08, 1, 0x2A, len(done)]) + done  # of job 1

    def serve(listener):
        with listener.accept()[0] as client:
            interfaces.frame_from(client)
            client.sendall(hello)
            interfaces.frame_from(client)
            client.sendall(struct.pack("<II", len(refusal), 0) + refusal)

    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as old:
        old.bind(f"{folder}/socket")
        old.listen()
        threading.Thread(target=serve, args=(old,), daemon=True).start()
        command = [prefix / "bin/cleave", "split", "--socket", f"{folder}/socket", save(b"a\n")]
        ending = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ending.returncode == 3
    assert "cleaved is older than this client" in ending.stderr and "restart" in ending.stderr


@pytest.mark.parametrize("piece", [b"a", b"a, b\n", b"5\n\n7\n"])
def test_client_of_0_1_may_begin_a_stream_with_any_piece(piece):
    """Its manual asks only for the separator, and it has no `quoting` to settle the rest."""
    options = {"machine": "csv-to-tsv", "separator": ",", "more": True}
    loose = interfaces.conversation(
        lambda client: client.transduce(piece, quoting="loose", empty="skip", **options)
    )
    submit = interfaces.conversation(lambda client: client.transduce(piece, **options))
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(os.environ["CLEAVE_SOCKET"])
        hello = FIRST_RELEASE["conversations"][0]["requests"][0]
        daemon.sendall(bytes.fromhex(hello + submit["requests"][1]))
        replies = [fields_of(interfaces.frame_from(daemon)[8:]) for _ in loose["replies"]]
    expected = [fields_of(bytes.fromhex(reply)[8:]) for reply in loose["replies"]]
    assert [reply.get(BATCH) for reply in replies] == [reply.get(BATCH) for reply in expected]
    carry = fields_of(fields_of(replies[-1][DONE][0])[11][0])
    assert carry[1] == [1]  # its version


def records_by_halves(text, cut, summaries, options):
    ranges = zip(interfaces.halves(text, cut), cleave.combine(summaries), strict=False)
    return [
        record
        for span, carry in ranges
        for record in cleave.records(text.encode(), range=span, carry=carry, **options)
    ]


def as_in(release, options):
    """The keywords that ask for that release's reading of CSV."""
    is_csv = options.get("format") == "csv" or options.get("machine", "").startswith("csv-")
    return {**options, "quoting": "loose"} if is_csv and release == FIRST_RELEASE else options


def test_stored_summaries_combine_among_themselves_and_with_new_ones(release):
    for case in release["summaries"]:
        text, options, same = case["text"], case["options"], as_in(release, case["options"])
        whole = list(cleave.records(text.encode(), **same))
        for cut, stored in enumerate(case["cuts"], 1):
            old = [bytes.fromhex(summary) for summary in stored.split()]
            assert records_by_halves(text, cut, old, options) == whole
            new = interfaces.summaries_at(text, same, cut)
            for mix in ([old[0], new[1]], [new[0], old[1]]):
                assert records_by_halves(text, cut, mix, same) == whole


def test_stored_carries_continue_their_streams(release):
    for case in release["carries"]:
        data, options = case["text"].encode(), case["options"]
        # With the width given too, a first piece of any size holds the head.
        width = {"fields": 2} if "separator" in options else {}
        for cut, carry in enumerate(case["cuts"], 1):
            first = cleave.transduce(data[:cut], more=True, **as_in(release, options) | width)
            rest = cleave.transduce(data[cut:], carry=bytes.fromhex(carry), **options)
            assert bytes(first) + bytes(rest) == case["output"].encode()


def recorded_readings(kind, name):
    rows = [row for path in READINGS for row in json.loads(path.read_text())[kind]]
    found = [row[1:] for row in rows if row[0] == name]
    assert found
    return found


@pytest.mark.filterwarnings("ignore::cleave.InputWarning")
@pytest.mark.parametrize("name", readings.SPLITS)
def test_stored_summaries_keep_their_release_s_reading(save, name):
    text, options = readings.SPLITS[name]
    path = save(text.encode(), name)
    for cut, summaries, records in recorded_readings("summaries", name):
        first, second = readings.read_halves(path, cut, map(bytes.fromhex, summaries), options)
        if [first, second] != records:  # only what was refused then may be read now
            assert any("error" in half for half in records)
            assert first + second == readings.outcome(cleave.records, path, **options)


@pytest.mark.parametrize("name", readings.TRANSDUCTIONS)
def test_stored_carries_keep_their_release_s_reading(name):
    text, options = readings.TRANSDUCTIONS[name]
    for cut, carry, rest in recorded_readings("carries", name):
        piece, stored = text[cut:].encode(), bytes.fromhex(carry)
        assert readings.outcome(cleave.transduce, piece, carry=stored, **options) == rest

"""Every kind of job gives on gzip and BGZF what it gives on the plain file, on both engines."""

import gzip
import random
import struct
import zlib

import numpy as np
import pytest

import cleave
from table_command import pa

RANDOM = random.Random(1)
LINES = [
    b'{"n":%d,"text":"%b"}\n' % (number, RANDOM.randbytes(RANDOM.randrange(60)).hex().encode())
    for number in range(60_000)
]
TEXT = b"".join(LINES)


def deflate(data, wbits=31, level=6, strategy=zlib.Z_DEFAULT_STRATEGY):
    packer = zlib.compressobj(level, wbits=wbits, strategy=strategy)
    return packer.compress(data) + packer.flush()


def pieces_of(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def bgzf_block(data):
    packed = deflate(data, -15)
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
    return header + packed + struct.pack("<II", zlib.crc32(data), len(data))


PACKINGS = {
    "one member": deflate,
    "members": lambda data: b"".join(map(gzip.compress, pieces_of(data, 9000))) + bytes(5),
    "bgzf": lambda data: b"".join(map(bgzf_block, [*pieces_of(data, 65280), b""])),
    "stored": lambda data: deflate(data, level=0),
    "fixed": lambda data: deflate(data, strategy=zlib.Z_FIXED),
}


@pytest.fixture(scope="module", params=PACKINGS)
def pack(request):
    return PACKINGS[request.param]


@pytest.fixture(scope="module")
def packed(pack):
    return pack(TEXT)


@pytest.fixture(params=[None, "20K"])
def options(request, engine):
    return {"engine": engine, "chunk_size": request.param}


def test_jobs(packed, options, save):
    path = save(packed, "t.jsonl.gz")
    assert list(cleave.split(path, **options)) == list(cleave.split(TEXT))
    assert list(cleave.records(path, **options)) == LINES
    assert bytes(cleave.transduce(path, "jsonl-minify", **options)) == TEXT
    assert len(cleave.check(path, **options)) == 0
    right = pa.table(cleave.read_json(TEXT))
    assert pa.table(cleave.read_json(path, **options)) == right
    assert pa.table(cleave.scan_json(path, **options)) == right
    assert pa.table(cleave.read_json([path, path], **options)) == pa.concat_tables([right, right])


def test_ranges(packed, options, save):
    path, cut = save(packed, "t.jsonl.gz"), len(TEXT) // 3
    parts = [cleave.records(path, range=part, **options) for part in ((0, cut), (cut, None))]
    assert [record for part in parts for record in part] == LINES


def test_load(packed, gpu, save):
    assert np.asarray(cleave.load(save(packed, "t.gz")).to("cpu")).tobytes() == TEXT


def test_bad_record_has_its_line(pack, options, save):
    lines = [*LINES[:50_000], b'{"n":}\n', *LINES[50_000:]]
    path = save(pack(b"".join(lines)), "t.jsonl.gz")
    with pytest.raises(cleave.InputError, match="line 50001:"):
        cleave.read_json(path, **options)
    table = cleave.read_json(path, invalid="skip", rejects=True, explain=True, **options)
    assert (len(table), list(table.rejects)) == (len(LINES), [b'{"n":}\n'])
    assert "50001" in str(table.details[0])


def test_damage_gets_the_cpu_s_message(packed, gpu, save):
    def message_of(path, **options):
        with pytest.raises(cleave.InputError) as error:
            cleave.split(path, format="delimited", count=True, **options)
        return str(error.value)

    for at in (len(packed) // 2, len(packed) - 10):
        for data in (packed[:at], packed[:at] + bytes([packed[at] ^ 0x55]) + packed[at + 1 :]):
            path = save(data, "t.gz")
            assert message_of(path, engine="cuda") == message_of(path, engine="cpu")

"""Paths, file objects and buffers all give the same records."""

import gzip
import io
import mmap
import subprocess

import numpy as np
import pytest

import cleave
from samples import csv_rows

ROWS = csv_rows(30000)
TEXT = b"".join(ROWS)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rows.csv").write_bytes(TEXT)
    return tmp_path / "rows.csv"


def rows_of(source):
    return list(cleave.records(source, format="csv"))


def test_paths(path):
    assert rows_of(path) == rows_of(str(path)) == ROWS


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, io.BytesIO])
def test_memory(kind):
    assert rows_of(kind(TEXT)) == ROWS


def test_arrays_and_maps(path):
    assert rows_of(np.frombuffer(TEXT, np.uint8)) == ROWS
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert rows_of(mapped) == ROWS


def test_file_is_read_from_where_it_stands(path):
    with path.open("rb") as file:
        file.read(len(ROWS[0]))
        assert rows_of(file) == ROWS[1:]


def test_pipe_keeps_what_python_read_ahead(path):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        cat.stdout.read(len(ROWS[0]))
        assert rows_of(cat.stdout) == ROWS[1:]


def test_compressed_path_and_decompressing_file(path):
    path.write_bytes(gzip.compress(TEXT))
    with gzip.open(path) as file:
        assert rows_of(file) == rows_of(path) == ROWS


def test_failed_read_is_no_end_of_input(path):
    path.write_bytes(gzip.compress(TEXT)[:-1000])
    with gzip.open(path) as file, pytest.raises(EOFError):
        rows_of(file)


def test_what_is_no_source(path):
    with path.open() as text, pytest.raises(cleave.UsageError, match="'rb'"):
        rows_of(text)
    with pytest.raises(FileNotFoundError):
        rows_of(path.parent / "none")
    with pytest.raises(TypeError, match="not int"):
        rows_of(3)


def test_rejects_never_replace_the_input(prefix, tmp_path):
    path = tmp_path / "data"
    path.write_bytes(b"1\n{\n")
    command = [prefix / "bin/cleave", "check", "--format", "jsonl", "--rejects", path, path]
    assert subprocess.run(command).returncode == 2
    assert path.read_bytes() == b"1\n{\n"


def test_only_the_end_block_ends_bgzf():
    header = bytes.fromhex("1f8b08040000000000ff060042430200")
    stored_and_empty = header + bytes.fromhex("1e00 010000ffff") + bytes(8)
    end = header + bytes.fromhex("1b00 0300") + bytes(8)
    assert cleave.split(stored_and_empty + end, count=True) == 0
    with pytest.raises(cleave.InputError, match="end block is missing"):
        cleave.split(stored_and_empty, count=True)

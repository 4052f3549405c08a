"""What is chosen from an input's name and head, the keywords that say otherwise, and messages."""

import gzip
import os

import pytest

import cleave

TWO_ROWS = b'1,"a\nb"\n2,c\n'
STRAY = b'a,b,c\n1,"open,x\n2,foo,y\n3,"bar",z\n'


def test_name_gives_the_format(save):
    path = save(TWO_ROWS, "x.CSV")
    packed = save(gzip.compress(TWO_ROWS), "x.csv.gz")
    with path.open("rb") as file, gzip.open(packed) as unpacking:
        for source in (path, str(path), file, packed, unpacking):
            records = cleave.records(source)
            assert (len(records), records.report.format) == (2, "csv")


def test_what_is_said_wins_over_the_name(save):
    path = save(TWO_ROWS, "x.csv")
    assert cleave.split(path, format="lines", count=True) == 3
    assert cleave.split(path, delimiter="\n", count=True) == 3
    assert cleave.transduce(path, "newlines").report.format is None
    assert cleave.load(path, device="cpu").nbytes == len(TWO_ROWS)


def test_source_with_no_name(save):
    with open(os.open(save(TWO_ROWS, "x.csv"), os.O_RDONLY), "rb") as file:
        assert cleave.split(file).report.format == cleave.split(TWO_ROWS).report.format
    assert cleave.split(TWO_ROWS).report.format == "delimited"


def test_name_that_is_not_text(save):
    path = save(b'1,2\n3,"open', os.fsdecode(b"\xff\n.csv"))
    with pytest.raises(cleave.InputError, match=r"\\udcff\\n\.csv") as caught:
        cleave.split(path)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize(
    ("data", "dialect"),
    [
        (b"id||name\n1||a\n2||b\n", (b"||", b'"', None, False)),
        (b'id\ttext\n1\t"Best ever\n2\ta 12" disc\n3\tfine\n', (b"\t", b"", None, False)),
        (b'id,text\n1,"ends \\""\n2,plain\n3,"x \\"y\\" z"\n', (b",", b'"', b"\\", False)),
        (b'id, item, cost\n1, "Nails, box", 2.5\n2, "Glue", 1.0\n', (b",", b'"', None, True)),
    ],
)
def test_reported_dialect_is_fit_for_the_keywords(data, dialect):
    chosen = cleave.transduce(data, "csv-to-tsv", header=True)
    told = {
        name: getattr(chosen.report, name)
        for name in ("separator", "quote", "quote_escape", "skip_spaces")
    }
    assert tuple(told.values()) == dialect
    given = cleave.transduce(data, "csv-to-tsv", header=True, quoting="loose", **told)
    assert bytes(given) == bytes(chosen)


def test_title_and_comment():
    records = cleave.records(b"Report\na;b\n1;2\n", header=True)
    assert (list(records), records.report.title_rows) == ([b"1;2\n"], 1)
    assert list(cleave.records(b"##v\n#a,b\n", format="csv", comment="##")) == [b"#a,b\n"]


def test_quoting():
    with pytest.raises(cleave.InputError, match="quoting"):
        cleave.records(STRAY, header=True)
    assert cleave.split(STRAY, header=True, quoting="loose", count=True) == 1
    assert list(cleave.check(STRAY, header=True, quoting="line")) == [(6, "quote")]


@pytest.mark.parametrize("chunk_size", [None, 64])
def test_explain(chunk_size):
    data = b'a,b\n1,"x\ny"\n' + b"2\n3,z\n" * 50
    options = {"header": True, "fields": 2, "explain": True, "chunk_size": chunk_size}
    faults = cleave.check(data, **options)
    expected = [[str(line), "fields"] for line in range(4, 104, 2)]
    assert [detail.split(": ")[:2] for detail in faults.details] == expected
    assert len(faults) == 50
    kept = cleave.records(data, invalid="skip", **options)
    assert (len(kept), kept.details) == (51, faults.details)
    job = cleave.stream(data, "count", invalid="skip", **options)
    assert [detail for batch in job for detail in batch.details] == faults.details


def test_errors_about_data_name_the_file(save):
    path = save(b"1\n2\n{\n", "x.jsonl")
    with pytest.raises(cleave.InputError, match=f"^{path}: .*line 3"):
        cleave.split(path, invalid="fail")
    with pytest.raises(cleave.InputError, match=r"bytes: row 1 "):
        cleave.read_text(save(b"a\n\xff", "bytes"), delimiter="\n")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((name, "é") for name in ("latin-1", "latin_1", "cp1252", "mac_roman", "utf-8-sig")),
        *((name, "é😀") for name in ("utf_8", "utf_16", "utf_16_le", "utf-16-be", "utf_32_be")),
        *((name, "日本") for name in ("shift_jis", "euc_jp", "iso2022_jp", "shift_jis_2004")),
        *((name, "Ж") for name in ("koi8_r", "mac_cyrillic", "iso8859_5", "ptcp154", "kz1048")),
        *((name, "中") for name in ("gb18030", "big5", "euc_kr", "iso2022_kr")),
        ("mac_latin2", "ř"),
    ],
)
def test_python_s_names_for_encodings(encoding, text):
    rows = cleave.records(f"{text}\nb\n".encode(encoding), format="lines", encoding=encoding)
    assert list(rows) == [f"{text}\n".encode(), b"b\n"]


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "latin1", "WINDOWS-1252", "CP1282"])
def test_iconv_s_names_go_as_they_are(encoding):
    assert cleave.records(b"a\n", encoding=encoding).report.encoding == encoding


def test_mark_is_never_kept_against_the_encoding_s_word():
    with pytest.raises(cleave.UsageError, match="lines"):
        cleave.records("a\n".encode("utf-8-sig"), encoding="utf-8-sig")


def test_unknown_encoding():
    with pytest.raises(cleave.UsageError, match="klingon"):
        cleave.records(b"a\n", encoding="klingon")

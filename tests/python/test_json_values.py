"""Odd values, sound or not, as the value of a key. Python's `json` says what each must give."""

import itertools

import pytest

import cleave
from json_reference import assert_table, record_of
from table_command import pa

pytestmark = pytest.mark.filterwarnings("ignore::cleave.InputWarning")

SIGNS, WHOLES = ("", "-", "+", "--", "- "), ("", "0", "7", "00", "01", "0x1", "9" * 19, "9" * 400)
FRACTIONS = ("", ".", ".0", ".50", "..5", ".5.5")
EXPONENTS = ("", "e", "E+", "e0", "E-02", "e+-1", "e1.5", "e400", "e-400", "e" + "9" * 30)
NUMBERS = [
    "".join(parts).encode() for parts in itertools.product(SIGNS, WHOLES, FRACTIONS, EXPONENTS)
]

WORDS = [
    variant.encode()
    for word in ("true", "false", "null", "NaN", "Infinity", "-Infinity", "-NaN", "Inf")
    for variant in (word, word[:-1], word + "e", word.upper(), word.lower(), f"{word} {word}")
]

UNITS = (b"0000", b"001f", b"0022", b"005C", b"07ff", b"D7FF", b"d800", b"DBFF", b"dc00", b"FFFF")
ESCAPES = [b"\\u" + unit for unit in (*UNITS, b"", b"12", b"00g0", b"+123")]
LEADS, TRAILS = b"\x80\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff", b"\x7f\x80\x8f\x90\x9f\xa0\xbf"
INSIDES = [
    *(prefix + bytes([byte]) for prefix in (b"", b"\\") for byte in range(256) if byte != 10),
    *(one + other for one in ESCAPES for other in (b"", b"x", b"\\", b"\\n", *ESCAPES)),
    *(
        bytes([lead, trail]) + b"\x80" * more
        for lead in LEADS
        for trail in TRAILS
        for more in range(4)
    ),
]
STRINGS = [b'"%b%b"' % (front, inside) for inside in INSIDES for front in (b"", b"x" * 15)]

TOKENS = (b"[", b"]", b"{", b"}", b",", b":", b'"k"', b"1", b'"k":1')
SHAPES = [b"".join(parts) for size in range(6) for parts in itertools.product(TOKENS, repeat=size)]
SPACES = [b"[%b1%b]" % (space, space) for space in (b" \t\r", b"\f", b"\v", b"\0", b"\xc2\xa0")]
KEYS = [b"{%b:1}" % key for key in (b'""', b'"\\u0000"', b'"\\ud800"', b"'k'", b"k", b"1", b"null")]

FAMILIES = {
    "numbers": NUMBERS,
    "words": WORDS,
    "strings": STRINGS,
    "shapes": SHAPES + SPACES + KEYS,
}


def lines_of(values):
    return [b'{"n":1,"v":%b}' % value for value in values]


@pytest.mark.parametrize("paths", [None, [["n"]]], ids=["converted", "left out"])
@pytest.mark.parametrize("family", FAMILIES)
def test_what_python_refuses_is_a_bad_record(engine, family, paths):
    lines = lines_of(FAMILIES[family])
    records = list(map(record_of, lines))
    options = {"format": "jsonl", "engine": engine, "invalid": "skip", "rejects": True}
    table = cleave.read_json(b"\n".join(lines) + b"\n", columns=paths and paths[0], **options)
    bad = {line + b"\n" for line, record in zip(lines, records, strict=True) if not record}
    assert set(table.rejects) ^ bad == set()
    assert_table(pa.table(table), list(filter(None, records)), paths)


@pytest.mark.parametrize("family", ["numbers", "words", "shapes"])
def test_each_sound_value_gets_its_own_type(engine, family):
    sound = [value for value in FAMILIES[family] if record_of(b'{"v":%b}' % value)]
    line = b"{" + b",".join(b'"k%d":%b' % member for member in enumerate(sound)) + b"}"
    assert_table(pa.table(cleave.read_json(line, engine=engine)), [record_of(line)])

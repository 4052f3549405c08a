"""A table as text, and as a notebook shows it."""

import json
from xml.etree import ElementTree

import cleave


def test_values_stand_under_their_names_and_types():
    data = "n,名前,at,ok\n1,東京,0001-01-01 0:00Z,true\n,null,2024-01-31 10:20:30.25Z,\n"
    assert repr(cleave.read_csv(data.encode())).splitlines() == [
        "cleave.Table(rows=2, columns=4, device='cpu')",
        "n      名前    at                       ok",
        "int64  string  timestamp(utc)           bool",
        "1      '東京'  0001-01-01 00:00:00Z     true",
        "null   'null'  2024-01-31 10:20:30.25Z  null",
    ]


def test_nested_and_given_types():
    record = b'{"s":{"a":[1,null]},"j":[1],"b":"x","d":1.5,"t":"2024-01-31 0:00:00.000000001"}'
    types = {"j": "json", "b": bytes, "d": "decimal(4,2)", "t": "timestamp(ns)"}
    row = repr(cleave.read_json(record, types=types)).splitlines()[-1]
    assert " ".join(row.split()) == "{a: [1, null]} '[1]' b'x' 1.50 2024-01-31 00:00:00.000000001"


def test_large_table_is_cut_and_says_so():
    row = ",".join(["x" * 500] * 30) + "\n"
    table = cleave.read_csv((row.replace("x", "h") + row * 1500).encode(), chunk_size="64K")
    lines = repr(table).splitlines()
    assert len(lines) == 14 and max(map(len, lines)) <= 100
    assert lines[-1] == "… 1,490 more rows and 27 more columns"
    assert "1,490 more rows and 10 more columns" in table._repr_html_()
    assert repr(cleave.read_csv(b"")) == "cleave.Table(rows=0, columns=0, device='cpu')"


def test_markup_and_control_characters_stay_text():
    odd = "<b>&\x1b[2J\n\u202e"
    table = cleave.read_json(json.dumps({odd: odd, "s": {odd: 1}}).encode())
    shown = r"<b>&\x1b[2J\n\u202e"
    lines = repr(table).split("\n")
    assert len(lines) == 4 and all(line.isprintable() for line in lines)
    page = ElementTree.fromstring(table._repr_html_())
    assert page.find(".//b") is None
    assert [cell.text for cell in page.iter("td")] == [f"'{shown}'", f"{{{shown}: 1}}"]
    assert page.find(".//th").text == shown

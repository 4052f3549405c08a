"""Describes what a release promises. Run it to record one: interfaces.py > released/VERSION.json"""

import contextlib
import dis
import inspect
import json
import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import cleave
import cleave.dask
from cleave._table_options import JsonTableOptions, TableOptions

HEADERS = ["cleave.h", "cleave_arrow.h", "cleave_gpu.h", "cleave_shard.h", "cleave_table.h"]
SCHEMA = Path(__file__).parents[2] / "proto/cleave.proto"
VERBS = ["table", "split", "transduce", "check", "shard", "machine", "status"]

MACHINE_FILE = r"""
# Masks digits, drops comments and spells escapes out.
text     [0-9]  text     "*"
text     "#"    comment
text     "\\"   escape
text     any    text     $
escape   any    text     "<" $ ">"
comment  "\n"   text     $
comment  any    comment
text     end    text     "\x2e"
"""

# Each is cut at every position, so that the stored summaries cover most states.
SPLITS = [
    ("ab||c|||d||", {"delimiter": "||"}),
    ('h,i\n"a\n""b",c\r\nd"e,f\n', {"format": "csv", "header": True}),
    ('a;"b\\"\n"\n#"\nc;d', {"format": "csv", "separator": ";", "escape": "\\", "comment": "#"}),
    ("a\nb\r\nc\rd\ne\nf\n", {"format": "lines", "lines_per_record": 3}),
    ("1 a\n b\n2 c\n", {"format": "lines", "starts_with": r"\d "}),
    ("a\n$$\nb\n$$\n", {"format": "lines", "ends_with": r"\$\$"}),
    ('{"a":1}\n\n [2]\r\n', {"format": "jsonl"}),
    ('{"a":["}\\""]} 12 []', {"format": "json"}),
    ('[{"a":[1]}, "],", 3]', {"format": "json-array"}),
    ('a||"b\nc|"d"||e\n', {"format": "csv", "separator": "||", "quoting": "line"}),
    ('a,"b\\"\n"\n c,d\n', {"format": "csv", "quote_escape": "\\", "skip_spaces": True}),
]
# With these, a first piece of any size holds the head.
SETTLED = {"separator": ",", "fields": 2, "skip_spaces": True}
TRANSDUCTIONS = [
    ('{"a": [1, "\\" "]}', {"machine": "json-tokens"}),
    ('{"a": [1 2, " "]}\n[ ]', {"machine": "jsonl-minify"}),
    ('a,"b\n"""\r\n,c\n', {"machine": "csv-to-tsv", **SETTLED}),
    ('a,"b\n"""\r\n,c\n', {"machine": "csv-fields", **SETTLED}),
    ('{"a":[1e3]}\n[x\ntrue', {"machine": "jsonl-tokens"}),
    ('[1 2, "\\" "]', {"machine": "json-minify"}),
    ('["\\"]"]\n{}', {"machine": "json-brackets"}),
    ('["\\"]\n{}', {"machine": "jsonl-brackets"}),
    ("['\\'\"', \"'\"]", {"machine": "json-quotes"}),
    ("['\\'\"\n\"'\"]", {"machine": "jsonl-quotes"}),
    ("a\r\nb\r\rc\n", {"machine": "newlines"}),
    ("a1#b\n\\2", {"machine_text": MACHINE_FILE}),
]


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols(prefix):
    lines = output_of("nm", "-D", "--defined-only", prefix / "lib/libcleave.so.0").splitlines()
    names = [line.split()[2] for line in lines if line.split()[1] != "A"]
    return sorted(name for name in names if not name.endswith("@CLEAVE_PRIVATE"))


def header_text(prefix):
    return re.sub("//.*", "", "".join((prefix / "include" / name).read_text() for name in HEADERS))


def c_declarations(prefix):
    found = re.findall(
        r"^(?!static)\w[\w *]*cleave_\w+\([^;{]*;", header_text(prefix), re.MULTILINE
    )
    return [" ".join(declaration.split()) for declaration in found]


def c_expressions(prefix):
    """Every constant, and the place and size of every struct's members."""
    text = header_text(prefix)
    found = [*re.findall(r"\b(CLEAVE_\w+) = ", text), "CLEAVE_TO_END", "CLEAVE_FOREVER"]
    for name, body in re.findall(r"struct (cleave_\w+) \{(.*?)\}", text, re.DOTALL):
        for member in re.findall(r"(\w+)(?:\[\d+\])?[,;]", body):
            found.append(f"offsetof(struct {name}, {member})")
            found.append(f"sizeof(((struct {name} *)0)->{member})")
    # These are passed by value or in arrays, and so can never grow.
    fixed = ["error", "bytes", "range", "virtual_range", "output"]
    return found + [f"sizeof(struct cleave_{name})" for name in fixed]


def c_values(prefix, expressions, declarations=()):
    """It fails to compile if the headers disagree with one of the declarations."""
    includes = "".join(f"#include <{name}>\n" for name in ["stdio.h", *HEADERS])
    body = "".join(f'printf("%ld\\n", (long)({expression}));' for expression in expressions)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.c").write_text(
            f"{includes}{''.join(declarations)}int main(void) {{ {body} }}"
        )
        output_of("cc", f"-I{prefix}/include", f"{folder}/a.c", "-o", f"{folder}/a")
        return dict(zip(expressions, map(int, output_of(f"{folder}/a").split()), strict=True))


def flags(prefix):
    return sorted(
        {
            f"{' '.join(command)} {flag}"
            for command in [["cleaved"], *(["cleave", verb] for verb in VERBS)]
            for flag in re.findall(
                r"--[a-z-]+|(?<=  )-[a-z]\b",
                output_of(prefix / "bin" / command[0], *command[1:], "--help"),
            )
        }
    )


def wire_fields():
    """Each field and enum value of the schema, behind the names of what it stands in."""
    found, scope = [], []
    for words, mark in re.findall(r"([^{};]*)([{};])", re.sub("//.*", "", SCHEMA.read_text())):
        if mark == "{":
            scope.append(words.split()[-1])
        elif mark == "}":
            scope.pop()
        elif scope:
            found.append(f"{'.'.join(scope)}: {' '.join(words.split())}")
    return found


def status_names():
    def keys(value):
        members = value.items() if isinstance(value, dict) else []
        return [f".{name}{rest}" for name, inner in members for rest in ["", *keys(inner)]]

    with cleave.Client() as client:
        metrics = re.findall(r"^# TYPE (.*)", client.status("prometheus"), re.MULTILINE)
        return sorted(metrics + keys(json.loads(client.status("json"))))


def parameters(name, function):
    """Each by its name, and by its place too where a call can use that."""
    for place, word in enumerate(inspect.signature(function).parameters.values()):
        if word.kind is word.POSITIONAL_OR_KEYWORD:
            yield f"{name}({place}: {word.name})"
        elif word.kind is word.KEYWORD_ONLY:
            yield f"{name}({word.name})"


def members(name, kind):
    """Those that the package gives a class: its own, inherited, or set by `__init__`."""
    for base in (base for base in kind.__mro__ if base.__module__.startswith("cleave")):
        start = getattr(vars(base).get("__init__"), "__code__", None)
        steps = dis.get_instructions(start) if start else []
        fields = [step.argval for step in steps if step.opname == "STORE_ATTR"]
        for member in [*vars(base), *inspect.get_annotations(base), *fields]:
            if member[0] != "_":
                yield f"{name}.{member}"
                if inspect.isfunction(vars(base).get(member)):
                    yield from parameters(f"{name}.{member}", getattr(kind, member))


def python_names():
    names = {f"Options.{name}" for name in cleave.Options.__annotations__}
    names.update(f"read_csv({name})" for name in TableOptions.__annotations__)
    names.update(f"read_json({name})" for name in JsonTableOptions.__annotations__)
    names.update(parameters("Client", cleave.Client))
    for module, prefix in [(cleave, ""), (cleave.dask, "dask."), (cleave.polars, "polars.")]:
        for name in module.__all__:
            thing = getattr(module, name)
            names.add(prefix + name)
            names.update((members if isinstance(thing, type) else parameters)(prefix + name, thing))
    return sorted(names)


def additions(prefix):
    """The names that no release has recorded."""
    paths = Path(__file__).with_name("released").glob("*.json")
    releases = [json.loads(path.read_text()) for path in paths]
    now = {"symbols": symbols(prefix), "flags": flags(prefix), "python": python_names()}
    return {
        kind: sorted(set(names).difference(*(release[kind] for release in releases)))
        for kind, names in now.items()
    }


def summaries_at(text, options, cut):
    return [cleave.summarize(text.encode(), range=span, **options) for span in halves(text, cut)]


def halves(text, cut):
    return [(0, cut), (cut, len(text) - cut)]


def carry_at(text, options, cut):
    return cleave.transduce(text[:cut].encode(), more=True, **options).report.carry


def frame_from(connection):
    """A whole frame, or no bytes once the peer has gone."""
    header = connection.recv(8, socket.MSG_WAITALL)
    return header and header + connection.recv(struct.unpack("<II", header)[0], socket.MSG_WAITALL)


def conversation(call):
    """The frames that pass between the library and the daemon during `call(client)`."""
    frames = {"requests": [], "replies": []}

    def relay(source, target, kind):
        while frame := frame_from(source):
            frames[kind].append(frame.hex())
            target.sendall(frame)
        target.shutdown(socket.SHUT_WR)

    def serve(listener):
        with listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as daemon:
            daemon.connect(os.environ["CLEAVE_SOCKET"])
            back = threading.Thread(target=relay, args=(daemon, client, "replies"))
            back.start()
            relay(client, daemon, "requests")
            back.join()

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        proxy = threading.Thread(target=serve, args=(listener,))
        proxy.start()
        with cleave.Client(f"{folder}/socket") as client, contextlib.suppress(cleave.Error):
            call(client)
        proxy.join()
    return frames


def write_shards(client):
    with tempfile.TemporaryDirectory() as folder:
        client.shard(b'h,i\n1,"\n"\n2,b', folder + "/{}", format="csv", part_records=1)


def record(prefix):
    calls = [
        lambda client: client.split(b"a\nbc\n", offset_width=32),
        lambda client: client.split(b'h;i\n1;"\n"\n', format="csv", header=True, spans=True),
        lambda client: client.records(b"a\r\nb", delimiter="\r\n", strip=True, range=(1, 9)),
        lambda client: client.transduce(b'["]"]', "json-brackets", indexes=True),
        lambda client: client.check(b"1\n{\n", format="jsonl"),
        lambda client: client.split(b'a\n"b', format="csv"),
        lambda client: client.read_csv(b'n,day,text\n1.5,2024-01-31,a\n,,"b"\n'),
        lambda client: client.read_json(b'{"a":[{"b":true}]}\n{"c":1}\n', source_column="file"),
        write_shards,
    ]
    return {
        "symbols": symbols(prefix),
        "c": c_values(prefix, c_expressions(prefix)),
        "declarations": c_declarations(prefix),
        "wire": wire_fields(),
        "status": status_names(),
        "flags": flags(prefix),
        "python": python_names(),
        "conversations": [conversation(call) for call in calls],
        "summaries": [
            {
                "text": text,
                "options": options,
                "cuts": [
                    " ".join(summary.hex() for summary in summaries_at(text, options, cut))
                    for cut in range(1, len(text))
                ],
            }
            for text, options in SPLITS
        ],
        "carries": [
            {
                "text": text,
                "options": options,
                "output": bytes(cleave.transduce(text.encode(), **options)).decode(),
                "cuts": [carry_at(text, options, cut).hex() for cut in range(1, len(text))],
            }
            for text, options in TRANSDUCTIONS
        ],
    }


if __name__ == "__main__":
    json.dump(record(Path(os.environ["CLEAVE_LIBRARY"]).parents[1]), sys.stdout, indent=1)
    print()

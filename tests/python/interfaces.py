"""Describes what a release promises. Run it to record one: interfaces.py > released/VERSION.json"""

import contextlib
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

HEADERS = ["cleave.h", "cleave_arrow.h", "cleave_gpu.h"]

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
]
TRANSDUCTIONS = [
    ('{"a": [1, "\\" "]}', {"machine": "json-tokens"}),
    ('{"a": [1 2, " "]}\n[ ]', {"machine": "jsonl-minify"}),
    ('a,"b\n"""\r\n,c\n', {"machine": "csv-to-tsv", "separator": ","}),
]


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols(prefix):
    lines = output_of("nm", "-D", "--defined-only", prefix / "lib/libcleave.so.0").splitlines()
    return sorted(line.split()[2] for line in lines if line.split()[1] != "A")


def c_expressions(prefix):
    """Every constant, and the place and size of every struct's members."""
    text = re.sub("//.*", "", "".join((prefix / "include" / name).read_text() for name in HEADERS))
    found = re.findall(r"\b(CLEAVE_\w+) = ", text)
    for name, body in re.findall(r"struct (cleave_\w+) \{(.*?)\}", text, re.DOTALL):
        for member in re.findall(r"(\w+)(?:\[\d+\])?[,;]", body):
            found.append(f"offsetof(struct {name}, {member})")
            found.append(f"sizeof(((struct {name} *)0)->{member})")
    # These are passed by value or in arrays, and so can never grow.
    fixed = ["error", "bytes", "range", "virtual_range", "output"]
    return found + [f"sizeof(struct cleave_{name})" for name in fixed]


def c_values(prefix, expressions):
    includes = "".join(f"#include <{name}>\n" for name in ["stdio.h", *HEADERS])
    body = "".join(f'printf("%ld\\n", (long)({expression}));' for expression in expressions)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.c").write_text(f"{includes}int main(void) {{ {body} }}")
        output_of("cc", f"-I{prefix}/include", f"{folder}/a.c", "-o", f"{folder}/a")
        return dict(zip(expressions, map(int, output_of(f"{folder}/a").split()), strict=True))


def flags(prefix):
    commands = [["cleaved"], *(["cleave", verb] for verb in ("split", "transduce", "check"))]
    return sorted(
        f"{' '.join(command)} {flag}"
        for command in commands
        for flag in set(
            re.findall(r"--[a-z-]+", output_of(prefix / "bin" / command[0], *command[1:], "--help"))
        )
    )


def python_names():
    names = {f"Options.{name}" for name in cleave.Options.__annotations__}
    for name in cleave.__all__:
        thing = getattr(cleave, name)
        names.add(name)
        if isinstance(thing, type):
            members = [*vars(thing), *inspect.get_annotations(thing)]
            names.update(f"{name}.{member}" for member in members if member[0] != "_")
        else:
            names.update(f"{name}({word})" for word in inspect.signature(thing).parameters)
    return sorted(names)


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
        with cleave.Client(f"{folder}/socket") as client, contextlib.suppress(cleave.InputError):
            call(client)
        proxy.join()
    return frames


def record(prefix):
    calls = [
        lambda client: client.split(b"a\nbc\n", offset_width=32),
        lambda client: client.split(b'h;i\n1;"\n"\n', format="csv", header=True, spans=True),
        lambda client: client.records(b"a\r\nb", delimiter="\r\n", strip=True, range=(1, 9)),
        lambda client: client.transduce(b'["]"]', "json-brackets", indexes=True),
        lambda client: client.check(b"1\n{\n", format="jsonl"),
        lambda client: client.split(b'a\n"b', format="csv"),
    ]
    return {
        "symbols": symbols(prefix),
        "c": c_values(prefix, c_expressions(prefix)),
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
                "cuts": [carry_at(text, options, cut).hex() for cut in range(1, len(text))],
            }
            for text, options in TRANSDUCTIONS
        ],
    }


if __name__ == "__main__":
    json.dump(record(Path(os.environ["CLEAVE_LIBRARY"]).parents[1]), sys.stdout, indent=1)
    print()

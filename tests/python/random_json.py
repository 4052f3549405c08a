"""Seeded JSON Lines of a random shape, with keys shuffled, missing, repeated and escaped."""

import json

KEYS = [
    "a",
    "b",
    "id",
    "text",
    "ab",
    "ba",
    "é",
    "中文",
    "😀",
    "",
    " ",
    'q"',
    "n\n",
    "x/y",
    "k" * 70,
]
PIECES = [
    "a",
    "word ",
    "long " * 30,
    "é",
    "中",
    "😀",
    '"',
    "\\",
    "/",
    "\n",
    "\0",
    "\x7f",
    "]}",
    ",",
]
HALVES = ["\\ud83d", "\\ude00", "\\uD83D\\u0041"]
FLOATS = [
    "0.5",
    "-0.0",
    "1e3",
    "1E-2",
    "2.5e+10",
    "NaN",
    "Infinity",
    "-Infinity",
    "7",
    "-0",
    "1e-400",
]
FLOATS += ["9007199254740993.0000000000000000000001", "2.2250738585072011e-308"]
ODD_ONES = ["1e999", str(2**53 + 1), str(2**63), "1.5", "true", '"s"', "[]", "{}", '{"\\u0000":1}']
DAMAGE = [
    b"",
    b'"',
    b"\\",
    b",",
    b"}",
    b"]",
    b"{",
    b":",
    b"\xff",
    b"\xc3",
    b"\t",
    b"01",
    b"e",
    b"-",
]


def draw_shape(random, depth):
    kind = random.choice(["int", "float", "string", "string", "bool"] + ["list", "struct"] * depth)
    if kind == "list":
        return [draw_shape(random, depth - 1)]
    return draw_struct(random, depth - 1) if kind == "struct" else kind


def draw_struct(random, depth):
    return {key: draw_shape(random, depth) for key in random.sample(KEYS, random.randint(1, 5))}


class Writer:
    """`oddness` is the chance that a value departs from its shape."""

    def __init__(self, random, oddness):
        self.random, self.oddness = random, oddness
        self.space = random.choice(["", "", " ", " \t"])

    def string(self, text):
        written = json.dumps(text, ensure_ascii=self.random.random() < 0.3)
        if self.random.random() < 0.1:
            return written.replace("/", "\\/").replace('"a', '"\\u0061')
        return written

    def text(self):
        random = self.random
        count = random.choice([0, 1, 1, 2, 3, 8, 60])
        written = self.string("".join(random.choices(PIECES[: random.choice([3, 6, 99])], k=count)))
        return written[:-1] + random.choice(HALVES) + '"' if random.random() < 0.03 else written

    def object(self, shape):
        random = self.random
        members = [
            (key, self.value(inner)) for key, inner in shape.items() if random.random() < 0.9
        ]
        if random.random() < self.oddness:
            members.append((random.choice(KEYS), self.value(draw_shape(random, 1))))
        if random.random() < 0.3:
            random.shuffle(members)
        if members and random.random() < 0.05:  # it is overwritten, and so must leave no trace
            members.insert(0, (random.choice(members)[0], self.value(draw_shape(random, 2))))
        pairs = [f"{self.string(key)}{self.space}:{self.space}{value}" for key, value in members]
        return "{" + self.space + f",{self.space}".join(pairs) + self.space + "}"

    def value(self, shape):
        random = self.random
        if random.random() < 0.08:
            return "null"
        if random.random() < self.oddness:
            return random.choice(ODD_ONES)
        if isinstance(shape, dict):
            return self.object(shape)
        if isinstance(shape, list):
            items = [self.value(shape[0]) for _ in range(random.choice([0, 1, 2, 3, 3, 7]))]
            return "[" + self.space + f"{self.space},".join(items) + "]"
        if shape == "int":
            return str(random.randint(-9, 10 ** random.randint(1, 15)))
        if shape == "float":
            return random.choice([random.choice(FLOATS), repr(random.uniform(-1e3, 1e3))])
        return self.text() if shape == "string" else random.choice(["true", "false"])


def damage(random, line):
    """It may still be sound, but it is never blank."""
    at = random.randrange(1, len(line))
    if random.random() < 0.2:
        return random.choice([line[:at], b"123", b"[" + line + b"]", line + b" x", b"null"])
    return line[:at] + random.choice(DAMAGE) + line[at + random.randint(0, 1) :]


def draw_lines(random, size, damaged=0.0):
    shape = draw_struct(random, random.randint(0, 3))
    writer = Writer(random, random.choice([0, 0, 30 / size, 0.01]))
    lines = []
    while size > 0:
        line = writer.object(shape).encode()
        lines.append(damage(random, line) if random.random() < damaged else line)
        size -= len(line)
    return lines

"""Inputs whose records the tests know."""

import itertools
import random

_NOTES = [
    "plain",
    '"two\nlines"',
    '"a row in quotes:\n7,8,9\n"',
    '5" nail',
    'it\'s 6"x4"',
    '"say ""hi"""',
    '"closed"early',
    '"comma, and\r\nCRLF"',
    '""',
    "",
    "naïve",
]


def csv_rows(count, seed=1):
    """With quoted line ends and stray quotes. Each has three fields."""
    draw = random.Random(seed)
    return [f"{i},{draw.choice(_NOTES)},{draw.random():.3f}\n".encode() for i in range(count)]


def offsets_of(records):
    return list(itertools.accumulate(map(len, records), initial=0))


def numbered_csv(count):
    """Row i has the id i, the fare i + 0.25 and the word "wi"."""
    return b"id,fare,word\n" + b"".join(b"%d,%d.25,w%d\n" % (i, i, i) for i in range(count))

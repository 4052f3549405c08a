"""Random cells of every type, as (text, value). The values come from Python's own parsers."""

import dataclasses
import datetime
import decimal
import math
import struct
from collections.abc import Callable
from fractions import Fraction

EPOCH = datetime.datetime(1970, 1, 1)
EXACT = decimal.Context(prec=2000)
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
PIECES = [*"ab 1,;|:#\t\"'\\\n\r\x00\x1a\x01é€😀", "\r\n", '""', "NA", "\\N", "||", "word " * 9]


@dataclasses.dataclass
class Kind:
    type: str
    draw: Callable
    witness: tuple | None = None  # a cell that makes inference choose the type; else it is given
    misfit: str | None = None  # a text that does not fit a given type


def any_case(random, word):
    return random.choice([str.lower, str.upper, str.title])(word)


def boolean(random):
    value = random.random() < 0.5
    return any_case(random, str(value)), value


def integers(low, high, forms=("{}",)):
    def draw(random):
        value = random.choice([low, high, *3 * [random.randint(low, high) >> random.randrange(64)]])
        return random.choice(forms).format(value), value

    return draw


def given_integers(name, low, high):
    return Kind(name, integers(low, high, ["{}", "{:+}", "{:025}"]), misfit=str(high + 1))


def float_from_bits(bits, width):
    return struct.unpack("<d" if width == 64 else "<f", bits.to_bytes(width // 8, "little"))[0]


def draw_bits(random, width):
    """Of a finite float that has no sign and is not the largest. Some are subnormal."""
    largest = 0x7FEF_FFFF_FFFF_FFFF if width == 64 else 0x7F7F_FFFF
    return random.randrange(largest) >> random.choice([0, 0, 0, 0, random.randrange(width)])


def near_tie(random, width):
    """The point halfway between two floats, or one in 20 to 800 digits that is next to it."""
    bits = draw_bits(random, width)
    below, above = (decimal.Decimal(float_from_bits(bits + step, width)) for step in (0, 1))
    tie = EXACT.divide(EXACT.add(below, above), 2)
    digits = decimal.Context(prec=random.choice([20, 21, 40, random.randint(20, 800), 800]))
    number = random.choice([tie, digits.next_minus(tie), digits.next_plus(tie)])
    text = format(number, random.choice("ef"))
    return text if "." in text or "e" in text else text + ".0"


def float_text(random, width):
    value = float_from_bits(draw_bits(random, width), width)
    price = f"{random.randrange(10 ** random.randint(1, 12))}.{random.randrange(100):02}"
    sign = random.choice(["", "", "-", "+"])
    odd = random.choice([".5", "5.", "0.0", "1E3", "1e-999", any_case(random, "inf")])
    text = random.choice([repr(value), f"{value:.{random.randrange(5, 25)}e}", price, price, odd])
    if random.random() < 0.1:
        return random.choice([str(random.randint(-(2**53), 2**53)), any_case(random, "nan")])
    return sign + (near_tie(random, width) if random.random() < 0.05 else text)


def nearest_float32(text):
    """Rounds the exact value once. Going by way of a double would round twice."""
    double = float(text)
    if not math.isfinite(double) or double == 0:
        return double
    step = Fraction(2) ** max(math.frexp(double)[1] - 24, -149)
    return math.copysign(round(Fraction(decimal.Decimal(text)) / step) * step, double)


def float64(random):
    text = float_text(random, 64)
    return text, float(text)


def float32(random):
    text = float_text(random, 32)
    return text, nearest_float32(text)


def grouped(random):
    text = f"{random.uniform(-1, 1) * 10 ** random.randint(1, 12):,.2f}"
    return text, float(text.replace(",", ""))


def decimals(precision, scale):
    def draw(random):
        limit = 10 ** random.randint(1, precision) - 1
        value = EXACT.scaleb(random.choice([limit, random.randint(-limit, limit)]), -scale)
        shown = random.choice([value, EXACT.normalize(value)])
        return format(shown, random.choice("fffe")), value

    return Kind(f"decimal({precision},{scale})", draw, misfit="0." + "0" * scale + "1")


def draw_day(random, first_year=1, last_year=9999):
    years = random.choice([(first_year, last_year), (1965, 2030)])
    first, last = datetime.date(years[0], 1, 1), datetime.date(years[1], 12, 31)
    return datetime.date.fromordinal(random.randint(first.toordinal(), last.toordinal()))


def day_text(random, day, slashes):
    """`slashes` is the column's own form, as its order is open."""
    forms = ["{y}-{m:02}-{d:02}", "{y}/{m}/{d}", "{d:02}.{m:02}.{y}", "{d} {b} {y}", "{d}-{b}-{y}"]
    form = random.choice([*forms, "{b} {d}, {y}", slashes, slashes])
    month = any_case(random, MONTHS[day.month - 1])
    return form.format(y=f"{day.year:04}", m=day.month, d=day.day, b=month)


def dates(slashes):
    def draw(random):
        day = draw_day(random)
        return day_text(random, day, slashes), day

    return Kind("date", draw, (slashes.format(y=2024, m=1, d=31), datetime.date(2024, 1, 31)))


def draw_zone(random):
    """Its text, and its minutes east."""
    sign, hours, minutes = random.choice("+-"), random.randrange(15), random.choice([0, 0, 30, 45])
    forms = [f"{sign}{hours:02}:{minutes:02}", f"{sign}{hours:02}{minutes:02}"]
    text = random.choice(forms if minutes else [*forms, f"{sign}{hours:02}"])
    return random.choice([("Z", 0), (text, int(sign + "1") * (hours * 60 + minutes))])


def timestamps(name, digits, zoned):
    def draw(random):
        day = draw_day(random, 1679, 2260) if digits == 9 else draw_day(random, 2, 9998)
        time = datetime.time(random.randrange(24), random.randrange(60), random.randrange(60))
        fraction = "".join(random.choices("0123456789", k=random.randint(0, digits)))
        zone, east = draw_zone(random) if zoned else ("", 0)
        hour, half = random.choice(
            [(f"{time:%H}", ""), (time.hour % 12 or 12, " AM" if time.hour < 12 else " pm")]
        )
        clock = f"{hour}:{time:%M:%S}{'.' if fraction else ''}{fraction}{half}{zone}"
        moment = datetime.datetime.combine(day, time) - datetime.timedelta(minutes=east)
        seconds = (moment - EPOCH) // datetime.timedelta(seconds=1)
        text = day_text(random, day, "{y}-{m:02}-{d:02}") + random.choice("T ") + clock
        return text, seconds * 10**digits + int(fraction.ljust(digits, "0"))

    witness = f"1970-01-01 00:00:00.{1:0{digits}}{'Z' if zoned else ''}"
    return Kind(name, draw, (witness, 1))


def string(random):
    text = "".join(random.choices(PIECES, k=random.choice([0, 1, 2, 3, 5, 8, 40])))
    return text, text


def binary(random):
    value = random.randbytes(random.randrange(12))
    return value.decode(errors="surrogateescape"), value


KINDS = [
    Kind("bool", boolean, ("true", True)),
    Kind("int64", integers(-(2**63), 2**63 - 1), ("7", 7)),
    Kind("float64", float64, ("0.5", 0.5)),
    Kind("float64", grouped, ("1,234.50", 1234.5)),
    dates("{d:02}/{m:02}/{y}"),
    dates("{m}/{d}/{y}"),
    timestamps("timestamp", 6, zoned=False),
    timestamps("timestamp(ns)", 9, zoned=False),
    timestamps("timestamp(utc)", 6, zoned=True),
    timestamps("timestamp(ns,utc)", 9, zoned=True),
    *3 * [Kind("string", string, ("text", "text"))],
    given_integers("int8", -(2**7), 2**7 - 1),
    given_integers("int16", -(2**15), 2**15 - 1),
    given_integers("int32", -(2**31), 2**31 - 1),
    given_integers("uint64", 0, 2**64 - 1),
    Kind("float32", float32, misfit="1e39"),
    decimals(9, 2),
    decimals(20, 0),
    decimals(38, 19),
    Kind("string", string, misfit="caf\udce9"),
    Kind("binary", binary),
]

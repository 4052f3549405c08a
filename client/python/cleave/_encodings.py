"""From Python's names for encodings to those of iconv, which the daemon decodes with."""

from __future__ import annotations

import codecs
import ctypes
import functools
import re

from ._library import libc

# By the name that `codecs.lookup` gives. The rest differ only in `_` for `-`.
_ICONV_NAMES = {
    "euc_jis_2004": "EUC-JISX0213",
    "iso2022_jp": "ISO-2022-JP",
    "iso2022_jp_1": "ISO-2022-JP-2",
    "iso2022_jp_2": "ISO-2022-JP-2",
    "iso2022_jp_2004": "ISO-2022-JP-3",
    "iso2022_jp_3": "ISO-2022-JP-3",
    "iso2022_kr": "ISO-2022-KR",
    "kz1048": "RK1048",
    "mac-iceland": "MAC-IS",
    "mac-latin2": "MAC-CENTRALEUROPE",
    "mac-roman": "MACINTOSH",
    "ptcp154": "PT154",
    "shift_jis_2004": "SHIFT_JISX0213",
    "shift_jisx0213": "SHIFT_JISX0213",
    "utf-16-be": "UTF-16BE",
    "utf-16-le": "UTF-16LE",
    "utf-32-be": "UTF-32BE",
    "utf-32-le": "UTF-32LE",
    "utf-8-sig": "UTF-8",
}

_open, _close = libc.iconv_open, libc.iconv_close
_open.restype, _close.argtypes = ctypes.c_ssize_t, [ctypes.c_ssize_t]


def _iconv_knows(name: str) -> bool:
    if not re.fullmatch(r"[\w.:-]+", name) or (converter := _open(b"UTF-8", name.encode())) == -1:
        return False
    _close(converter)
    return True


def drops_mark(name: str) -> bool:
    """Whether Python would drop a byte-order mark that iconv keeps."""
    try:
        return codecs.lookup(name).name == "utf-8-sig"
    except LookupError:
        return False


@functools.lru_cache
def iconv_name(name: str) -> str:
    """One of iconv's own keeps its meaning, and its spelling, on which stored summaries depend."""
    if _iconv_knows(name):
        return name
    try:
        codec = codecs.lookup(name).name
    except LookupError:
        return name  # the daemon says that it is unknown
    return _ICONV_NAMES.get(codec) or codec.upper().replace("_", "-")

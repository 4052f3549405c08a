"""Turns a list, a glob or a folder into the paths of many files."""

from __future__ import annotations

import errno
import glob
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase

from ._errors import UsageError


def paths_of(source: object, *, expands: bool) -> list[str] | None:
    """None if the source is one input. Without `expands`, a path always is."""
    if isinstance(source, list | tuple):
        return _paths_of_list(source)
    if expands and isinstance(source, str | os.PathLike):
        return _expand(os.fsdecode(source))
    return None


def _paths_of_list(items: list[object] | tuple[object, ...]) -> list[str]:
    if not items:
        raise UsageError("the list of files is empty")
    paths = []
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise TypeError(f"a list as the source has paths, not {type(item).__name__}")
        if "\0" in (path := os.fsdecode(item)):
            raise UsageError("a path has a NUL in it")
        paths += _expand(path) or [path]
    return paths


def _expand(path: str) -> list[str] | None:
    """A file that exists is no pattern, whatever its name."""
    if os.path.isdir(path):
        found = list(_files_in(path))
    elif not set(path) & set("*?[") or os.path.lexists(path):
        return None
    else:
        matches = sorted(set(glob.glob(path, recursive=True)))
        found = [match for match in matches if _is_meant(match, path) and not os.path.isdir(match)]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No files to read", path)
    return found


def _is_meant(match: str, pattern: str) -> bool:
    """A hidden file or folder, such as Spark's `_temporary`, counts only if it is asked for."""
    asked = [part for part in pattern.split(os.sep) if not _is_data(part)]
    return all(
        _is_data(name) or any(fnmatchcase(name, part) for part in asked)
        for name in match.split(os.sep)
    )


def _files_in(folder: str) -> Iterator[str]:
    """Links to folders are left out, as they can lead in a circle."""
    with os.scandir(folder) as entries:
        listed = sorted((entry for entry in entries if _is_data(entry.name)), key=lambda e: e.name)
    for entry in listed:
        if entry.is_dir(follow_symlinks=False):
            yield from _files_in(entry.path)
        elif not entry.is_dir():
            yield entry.path


def _is_data(name: str) -> bool:
    """Spark and its like leave `_SUCCESS` and `.crc` files among their output."""
    return not name.startswith((".", "_"))

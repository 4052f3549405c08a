"""Turns a list, a glob or a folder into the paths of many files."""

from __future__ import annotations

import errno
import glob
import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from ._errors import UsageError
from ._remote import RemoteFile, is_url


def files_of(
    source: object, *, expands: bool, storage_options: Mapping[str, Any] | None
) -> list[str | RemoteFile] | None:
    """As `paths_of`, for a source that may have URLs."""
    if is_url(source):
        found = _expand_remote(RemoteFile.at(source, storage_options)) if expands else None
        return [*found] if found else None
    if not isinstance(source, list | tuple) or not any(map(is_url, source)):
        return [*(paths_of(source, expands=expands) or [])] or None
    files: list[str | RemoteFile] = []
    for item in source:
        if is_url(item):
            file = RemoteFile.at(item, storage_options)
            files += _expand_remote(file) or [file]
        else:
            files += _paths_of_list([item])
    return files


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
        if not (found := _expand(path)):
            os.stat(path)  # raises what a single path would
        paths += found or [path]
    return paths


def _expand(path: str, *, keeps_marked_files: bool = False) -> list[str] | None:
    """A file that exists is no pattern, whatever its name.

    With `keeps_marked_files`, a pattern's files may start with `_`, but not their folders.
    """
    if os.path.isdir(path):
        found = list(_files_in(path))
    elif not set(path) & set("*?[") or os.path.lexists(path):
        return None
    else:
        matches = sorted(set(glob.glob(path, recursive=True)))
        judged = os.path.dirname if keeps_marked_files else str
        found = [m for m in matches if _is_meant(judged(m), path) and not os.path.isdir(m)]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No files to read", path)
    return found


def _expand_remote(given: RemoteFile) -> list[RemoteFile] | None:
    """By the rules for local files."""
    fs, path = given.fs, given.path.rstrip("/")
    fs.invalidate_cache()  # fsspec keeps listings for good
    try:
        if given.info["type"] != "directory":
            return None
        listed = sorted(fs.find(path), key=lambda name: name.split("/"))
        listed = [p for p in listed if all(map(_is_data, p.removeprefix(path).split("/")))]
    except FileNotFoundError:
        if not glob.has_magic(path):
            raise
        matches = fs.glob(path, detail=True)
        listed = sorted(p for p in matches if matches[p]["type"] != "directory")
        listed = [match for match in listed if _is_meant(match, path)]
    # Some tools mark a folder with an empty object whose name ends in a slash.
    if not (found := [given.beside(name) for name in listed if not name.endswith("/")]):
        raise FileNotFoundError(errno.ENOENT, "No files to read", given.name)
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

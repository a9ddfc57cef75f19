"""Lists the files of a path, a directory or a ZIP archive. One that cannot be opened is listed with the reason."""

import io
import lzma
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.models.folders import MAX_DEPTH
from knowledge.parsing.drafts import File
from knowledge.parsing.formats.decoding import decode
from knowledge.parsing.formats.limits import MAX_EXPANDED_BYTES, MAX_MEMBERS, MB, check_size

MAX_ARCHIVE_DEPTH = 2
IGNORED_NAME = re.compile(r"\.(?!\.$).*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, NotImplementedError)
ENCRYPTED, UTF8_NAME = 0x1, 0x800


@dataclass
class _Remaining:
    """What an archive, with the archives inside it, may still expand to."""

    size: int
    members: int


def files(path: Path) -> Iterator[File]:
    """Every file at or below `path`, in name order, with its folders relative to `path`."""
    if path.is_dir():
        yield from _directory(path, (), path.resolve())
    else:
        yield from _file(path, ())


def unpack(name: str, data: bytes) -> Iterator[File]:
    """The members of an uploaded ZIP archive, or any other upload as it is."""
    return _expand(File(_normalize(name), data=data))


def _directory(directory: Path, folders: tuple[str, ...], root: Path) -> Iterator[File]:
    try:
        _check_depth(folders)
        paths = sorted(path for path in directory.iterdir() if not IGNORED_NAME.fullmatch(path.name))
    except (OSError, Refused) as error:
        yield File(system_name(directory.name), folders[:-1], problem=_problem(error))
        return
    for path in paths:
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root)):
            problem = _("This link leads to a directory or out of the import. Import its target instead.")
            yield File(system_name(path.name), folders, problem=problem)
        elif path.is_dir():
            yield from _directory(path, (*folders, system_name(path.name)), root)
        else:
            yield from _file(path, folders)


def _file(path: Path, folders: tuple[str, ...]) -> Iterator[File]:
    try:
        check_size(path.stat().st_size)
        if not path.is_file():
            raise Refused(_("This is not a regular file. Save its content as a file and import that."))
        data = path.read_bytes()
    except (OSError, Refused) as error:
        yield File(system_name(path.name), folders, problem=_problem(error))
    else:
        yield from _expand(File(system_name(path.name), folders, data))


def _expand(file: File, remaining: _Remaining | None = None, depth: int = 0) -> Iterator[File]:
    if file.problem or not file.name.lower().endswith(".zip"):
        yield file
        return
    remaining = remaining or _Remaining(MAX_EXPANDED_BYTES, MAX_MEMBERS)
    try:
        archive = _open(file.data, remaining, depth)
    except Refused as error:
        yield File(file.name, file.folders, problem=str(error))
        return
    found = False
    for name, info in sorted(((_packed_name(info), info) for info in archive.infolist()), key=lambda pair: pair[0]):
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.endswith("/") or not parts or any(IGNORED_NAME.fullmatch(part) for part in parts):
            continue
        found = True
        if ".." in parts or re.match(r"/|[A-Za-z]:/", name) or stat.S_ISLNK(info.external_attr >> 16):
            problem = _("This entry points outside its archive. Pack the files again with relative paths and no links.")
            yield File(name, (*file.folders, file.name), problem=problem)
        else:
            yield from _expand(_member(archive, info, parts[-1], (*file.folders, *parts[:-1])), remaining, depth + 1)
    if not found:
        yield File(file.name, file.folders, problem=_("The archive holds no files. Pack it again."))


def _open(data: bytes, remaining: _Remaining, depth: int) -> zipfile.ZipFile:
    check_size(len(data))
    if depth >= MAX_ARCHIVE_DEPTH:
        raise Refused(_("This archive lies inside two others. Unpack it and import its files."))
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_ERRORS as error:
        raise Refused(_("The archive is damaged or is not a ZIP file. Pack it again.")) from error
    # Stated sizes can be trusted, because a read stops there.
    size, members = sum(info.file_size for info in archive.infolist()), len(archive.infolist())
    if size > remaining.size or members > remaining.members:
        raise Refused(
            _("The archive expands to more than %(size)d MB or %(count)d files. Import it in smaller parts.")
            % {"size": MAX_EXPANDED_BYTES // MB, "count": MAX_MEMBERS}
        )
    remaining.size -= size
    remaining.members -= members
    return archive


def _member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str, folders: tuple[str, ...]) -> File:
    try:
        check_size(info.file_size)
        _check_depth(folders)
        if info.flag_bits & ENCRYPTED:
            raise Refused(_("The archive protects this file with a password. Pack it again without one."))
        with archive.open(info) as member:
            return File(name, folders, member.read(info.file_size + 1))
    except Refused as error:
        return File(name, folders, problem=str(error))
    except ZIP_ERRORS:
        return File(name, folders, problem=_("This file is damaged or packed by an unusual method. Pack it again."))


def _packed_name(info: zipfile.ZipInfo) -> str:
    """Windows packs names in Shift_JIS and macOS in UTF-8, and neither says so."""
    is_marked = info.flag_bits & UTF8_NAME or info.filename != info.orig_filename
    return _normalize(info.filename if is_marked else _decode_name(info.filename.encode("cp437"))).replace("\\", "/")


def system_name(name: str) -> str:
    """A name from the disk or the command line, where it may be in Shift_JIS whatever the locale says."""
    return _normalize(_decode_name(os.fsencode(name)))


def _decode_name(name: bytes) -> str:
    with suppress(Refused):
        return decode(name, ("utf-8", "cp932"))
    return name.decode("cp437")


def _normalize(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _check_depth(folders: tuple[str, ...]) -> None:
    if len(folders) > MAX_DEPTH:
        raise Refused(_("Folders are nested more than %d deep. Move the files higher up.") % MAX_DEPTH)


def _problem(error: OSError | Refused) -> str:
    if isinstance(error, OSError):
        return _("It cannot be opened (%s). Check the path and its permissions.") % error.strerror
    return str(error)

"""Writing a reader's skills to a directory or an archive."""

import json
import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils.translation import gettext as _

from knowledge.access import Reader
from knowledge.errors import Refused
from knowledge.tree.export import skills


def archive(reader: Reader) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as zipped:
        for path, text in skills.files(reader).items():
            zipped.writestr(path, text)
    return buffer.getvalue()


def write(reader: Reader, directory: Path) -> int:
    """Replace an earlier export, so that nothing withdrawn lingers, and touch nothing else. Counts the skills."""
    files = skills.files(reader)
    old, new = _exported(directory), _parts(files["MANIFEST.json"])
    if foreign := sorted(part for part in new - old if (directory / part).exists()):
        raise Refused(_("“%s” is in the way and is not from an export: choose another directory.") % foreign[0])
    (directory / skills.SKILLS).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=directory) as name:
        for path, text in files.items():
            (target := Path(name, path)).parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")
        for part in old:
            if (directory / part).is_dir():
                shutil.rmtree(directory / part)
        for part in sorted(new, reverse=True):
            shutil.move(Path(name, part), directory / part)
    return len(new) - 2


def _exported(directory: Path) -> set[str]:
    try:
        return _parts((directory / "MANIFEST.json").read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()


def _parts(manifest: str) -> set[str]:
    """The files and directories that an export consists of."""
    data = json.loads(manifest)
    names = [str(skill["name"]) for skill in data["skills"]]
    if data["generator"] != skills.GENERATOR or not all(name.replace("-", "").isalnum() for name in names):
        raise ValueError("This manifest is not from an export.")
    return {"MANIFEST.json", "documents.json", *(f"{skills.SKILLS}/{name}" for name in names)}

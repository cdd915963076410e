"""A folder's entries in the order in which a recorder wrote them, as far as their names tell."""

import os
import re
from pathlib import Path

from natsort import natsort_keygen, ns

_SYSTEM_FOLDERS = {"@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information", "__MACOSX"}
# GoPro puts the chapter before the recording's number: GH020001 follows GH010001, and GP010001 GOPR0001.
_CHAPTER = re.compile(r"^G(?:OPR|[HXPS](\d\d))(\d{4})(?=\.)", re.IGNORECASE)
_natural = natsort_keygen(alg=ns.IGNORECASE | ns.PATH)


def visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        shown = [e for e in entries if not e.name.startswith(".") and e.name not in _SYSTEM_FOLDERS]
    return sorted(shown, key=lambda entry: (_natural(with_chapter_last(entry.name)), entry.name))


def with_chapter_last(name: str) -> str:
    return _CHAPTER.sub(lambda match: f"GOPR{match[2]}_{match[1] or '00'}", name)


def in_one_series(first: str, second: str) -> bool:
    """Whether two names differ, but only in their numbers, as a recorder's do and a copy's does not."""
    return first != second and re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second)

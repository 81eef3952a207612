"""Who handed in what: the students and their notebooks in a folder or a zip. Nothing is unpacked to disk."""

import io
import lzma
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

MOST_BYTES = 200_000_000  # of one notebook, or of a zip inside a zip
DEEPEST = 3  # zips within zips
MOODLE = "_assignsubmission_"  # in the name of each student's folder, in Moodle's export
MARKS = (".csv", ".xlsx", ".md", ".tex")  # beside the students, such a file is the lecturer's own table
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


@dataclass
class Entry:
    """A file, a folder or a zip. Only a notebook has `content`, and only a folder or a zip has `entries`."""

    name: str
    content: bytes | None = None
    entries: list["Entry"] | None = None
    problem: str = ""
    is_zip: bool = False


@dataclass
class HandIn:
    """One notebook of a student's, or the reason why there is none to mark."""

    student: str
    file: str
    content: bytes | None = field(default=None, repr=False)
    problem: str = ""


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _is_litter(name: str) -> bool:
    """Whether an operating system or an editor left this file, as Jupyter does with its checkpoints."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _from_disk(path: Path) -> Entry:
    try:
        if path.is_dir():
            children = [child for child in sorted(path.iterdir()) if not _is_litter(child.name)]
            return Entry(path.name, entries=[_from_disk(child) for child in children])
        if _suffix(path.name) == ".zip":
            return _from_zip(path.name, path, depth=1)
        if _suffix(path.name) == ".ipynb":
            return Entry(path.name, content=path.read_bytes())
    except OSError as error:
        return Entry(path.name, problem=f"{path.name} cannot be read ({error.strerror}).")
    return Entry(path.name)


def _from_zip(name: str, file: Path | io.BytesIO, depth: int) -> Entry:
    entries: list[Entry] = []
    try:
        with zipfile.ZipFile(file) as archive:
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                parts = PurePosixPath(member.filename.replace("\\", "/").lstrip("/")).parts
                if not parts or any(map(_is_litter, parts)):
                    continue
                if member.is_dir():
                    _folder_in(entries, parts)
                else:
                    _folder_in(entries, parts[:-1]).append(_from_member(archive, member, parts[-1], depth))
    except ZIP_ERRORS:
        return Entry(name, problem=f"{name} is not a readable zip.")
    # Zipping a folder wraps everything in that folder.
    while len(entries) == 1 and entries[0].entries and not entries[0].is_zip and MOODLE not in entries[0].name:
        name = f"{name}/{entries[0].name}"
        entries = entries[0].entries
    return Entry(name, entries=entries, is_zip=True)


def _folder_in(entries: list[Entry], names: tuple[str, ...]) -> list[Entry]:
    """The entries of the folder that `names` leads to. Folders that are missing on the way are added."""
    for name in names:
        known = [entry.entries for entry in entries if entry.name == name and entry.entries is not None]
        if not known:
            known = [[]]
            entries.append(Entry(name, entries=known[0]))
        entries = known[0]
    return entries


def _from_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, depth: int) -> Entry:
    if _suffix(name) not in (".ipynb", ".zip"):
        return Entry(name)
    if member.file_size > MOST_BYTES:
        return Entry(name, problem=f"{name} is larger than {MOST_BYTES // 10**6} MB, and was not read.")
    if _suffix(name) == ".zip" and depth == DEEPEST:
        return Entry(name, problem=f"{name} lies inside {DEEPEST} other zips, and was not read.")
    try:
        content = archive.read(member)
    except ZIP_ERRORS:
        return Entry(name, problem=f"{name} is damaged, or has a password.")
    if _suffix(name) == ".zip":
        return _from_zip(name, io.BytesIO(content), depth + 1)
    return Entry(name, content=content)


def _files(entry: Entry, prefix: str) -> dict[str, Entry]:
    """Every file under an entry, by its path."""
    if entry.entries is None:
        return {prefix + entry.name: entry}
    files: dict[str, Entry] = {}
    for child in entry.entries:
        files |= _files(child, f"{prefix}{entry.name}/")
    return files


def _is_whole_class(entry: Entry, is_alone: bool) -> bool:
    """Whether an entry is a course platform's export of all hand-ins, and not one student's zip."""
    if not entry.is_zip or not entry.entries:
        return False
    return any(MOODLE in child.name for child in entry.entries) or (is_alone and len(entry.entries) > 1)


def _by_student(entries: list[Entry], prefix: str = "") -> dict[str, dict[str, Entry]]:
    """{student: {path: file}}. Each of the entries is one student's, unless it is the export of a whole class."""
    entries = [entry for entry in entries if entry.entries is not None or _suffix(entry.name) not in MARKS]
    students: dict[str, dict[str, Entry]] = {}
    for entry in entries:
        if _is_whole_class(entry, is_alone=len(entries) == 1):
            more = _by_student(entry.entries or [], f"{prefix}{entry.name}/")
        elif entry.entries is None or entry.is_zip:
            more = {PurePosixPath(entry.name.split("/")[0]).stem: _files(entry, prefix)}
        else:
            more = {entry.name: _files(entry, prefix)}
        for student, files in more.items():
            students.setdefault(student, {}).update(files)
    return students


def collect(place: Path) -> list[HandIn]:
    """The notebooks in a folder or a zip. A student who sent none gets one HandIn that says so.

    Each folder, zip or file at the top is one student's, and gives them their name.
    """
    top = _from_disk(place)
    if top.entries is None:
        raise ValueError(top.problem or f"{place} is no folder and no zip. Name the one that holds the hand-ins.")
    hand_ins = []
    for student, files in _by_student(top.entries).items():
        usable = {path: file for path, file in files.items() if file.content is not None or file.problem}
        for path, file in usable.items():
            hand_ins.append(HandIn(student, path, file.content, file.problem))
        if not files:
            hand_ins.append(HandIn(student, "", problem="Nothing was handed in."))
        elif not usable:
            kinds = ", ".join(sorted({_suffix(path) or "other" for path in files}))
            problem = f"No notebook was handed in, only {kinds} files. Ask for the .ipynb file."
            hand_ins.append(HandIn(student, next(iter(files)), problem=problem))
    if not hand_ins:
        raise ValueError(f"There are no notebooks in {place}. Name the folder that holds the students' .ipynb files.")
    return hand_ins

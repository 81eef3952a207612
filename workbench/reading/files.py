"""A file's bytes and its text, within the limit on size."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 1 << 30
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
NOT_TEXT = {
    (".zip", ".tar", ".tgz", ".tar.gz", ".7z", ".rar"): "is an archive. Unpack it, and give the file or folder in it.",
    (".pdf", ".doc", ".docx", ".rtf", ".odt"): "is a formatted document. Save its text as a .txt file.",
    (".sav", ".dta", ".rds", ".pkl", ".arrow", ".feather", ".numbers"): "cannot be read here. Export it as CSV.",
}
NAME_THE_ENCODING = 'Name its encoding, such as encoding="cp1252" for Excel on Windows, or save it as UTF-8.'


def too_large(path: Path) -> ValueError:
    return ValueError(f"{path.name} holds more than the limit of {MAX_BYTES >> 20:,} MB. Read a sample of it.")


def _not_text(path: Path) -> ValueError:
    return ValueError(f'{path.name} is not text: it holds NUL bytes. If it is UTF-16, add encoding="utf-16-le".')


def read_bytes(path: Path) -> bytes:
    """Unpacked, if the name ends in .gz."""
    if path.stat().st_size > MAX_BYTES:
        raise too_large(path)
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path.name} is cut short, or is not gzipped. Copy or download it again.") from error
    if len(content) > MAX_BYTES:
        raise too_large(path)
    return content


def read_text(path: Path, encoding: str | None) -> str:
    """In the encoding that a byte-order mark names, or else the given one, or else UTF-8. Nothing is guessed."""
    for endings, problem in NOT_TEXT.items():
        if path.name.lower().endswith(endings):
            raise ValueError(f"{path.name} {problem}")
    content = read_bytes(path)
    marked = (name for mark, name in BYTE_ORDER_MARKS.items() if content.startswith(mark))
    encoding = next(marked, encoding or "utf-8")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise ValueError(f"There is no encoding called {encoding!r}. {NAME_THE_ENCODING}") from error
    except UnicodeDecodeError as error:
        if b"\0" in content and not encoding.lower().startswith(("utf-16", "utf-32")):
            raise _not_text(path) from error
        line = len(content[: error.start + 1].splitlines())
        raise ValueError(f"Line {line} of {path.name} cannot be read as {encoding}. {NAME_THE_ENCODING}") from error
    if "\0" in text:
        raise _not_text(path)
    return text


def lines(content: str) -> Iterator[str]:
    """With their endings, and with no second copy of a large file."""
    return (line[0] for line in LINE.finditer(content))

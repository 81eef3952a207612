"""Plain text with one document a line, which may start with its label."""

import re
from collections import Counter

import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from workbench.reading.columns import CLASSES, TEXT_NAMES, canonical
from workbench.reading.files import lines
from workbench.reading.headers import Layout

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?(?:\s+|$)")
CODE = re.compile(r"[+-]?\d{1,3}|[+-]|[A-Z]{2,}(?:[:_][A-Za-z]+)*:?")  # such as 1, -1, SPAM or LOC:city
FIRST_WORD = "first word"  # the name of the column of labels that start their lines


def from_fasttext(content: str) -> pd.DataFrame:
    rows = []
    for line in lines(content):
        text = FASTTEXT_LABEL.sub("", line).strip()
        labels = FASTTEXT_LABEL.findall(line)
        if text or labels:
            rows.append((text, labels[0] if len(labels) == 1 else labels or ""))
    return pd.DataFrame(rows, columns=["text", "label"], dtype=object)


def _starts_with_labels(documents: list[str], name: str, layout: Layout) -> bool:
    """Whether each line's first word is its label: a code or a class's name, which other lines start with too."""
    if canonical(FIRST_WORD) in layout.names:
        return True
    starts = [document.split()[0] for document in documents if len(document.split()) > 1]
    if len(starts) < max(0.9 * len(documents), 2) or len(set(starts)) < 2:
        return False
    if all(re.fullmatch(r"[A-Z]{2,}:[a-z]+", start) for start in starts[1:]):
        return True
    counts = Counter(starts)
    if len(counts) == len(starts):  # a numbered list, say
        return False
    is_code = [bool(CODE.fullmatch(start)) or start.lower().rstrip(":") in CLASSES for start in starts]
    is_shouted = sum(document.isupper() for document in documents) > len(documents) / 2
    if all(is_code[1:]) and 1.3 * len(counts) <= len(starts) and not is_shouted:  # the first line may be a title
        return True
    is_grammar = any(canonical(start.split("'")[0]) in ENGLISH_STOP_WORDS for start in counts)
    if len(counts) * 10 <= len(starts) and len(counts) <= 20 and not is_grammar and not layout.is_unlabeled:
        raise ValueError(
            f"Every line of {name} starts with one of a few words ({', '.join(list(counts)[:4])}). If those are "
            f'labels, add label="{FIRST_WORD}". If they are part of the texts, add label=False.'
        )
    return False


def from_lines(content: str, name: str, layout: Layout) -> pd.DataFrame:
    rows = [line.rstrip("\r\n") for line in lines(content.rstrip())]
    numbers = list(range(1, len(rows) + 1))
    if layout.header or (layout.header is None and rows and canonical(rows[0]) in TEXT_NAMES[0]):
        layout.notes[f"row {rows[0][:40]!r} read as the header (header=False if it is data)"] += 1
        del rows[0], numbers[0]
    layout.row_numbers = numbers
    if not _starts_with_labels([row for row in rows if row.strip()], name, layout):
        return pd.DataFrame({"text": rows}, dtype=object)

    parts = [[*row.split(maxsplit=1), "", ""][:2] for row in rows]
    first = next(position for position, (start, _) in enumerate(parts) if start)
    start = parts[first][0]
    is_title = not CODE.fullmatch(start) and all(other != start for other, _ in parts[first + 1 :])
    if is_title and canonical(FIRST_WORD) not in layout.names and start.lower().rstrip(":") not in CLASSES:
        layout.notes["rows above the table, dropped"] += 1
        del parts[: first + 1], numbers[: first + 1]
    column = FIRST_WORD if canonical(FIRST_WORD) in layout.names else "label"
    return pd.DataFrame([(label.rstrip(":"), text) for label, text in parts], columns=[column, "text"], dtype=object)

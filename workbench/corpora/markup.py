"""The field's XML-like review files. Many are not well-formed, so they are read by their tags, not by a parser."""

import html
import re

from workbench.corpora.preparation import stars_to_class

RECORD = re.compile(r"<(review|item)>(.*?)</\1>", re.DOTALL)
FIELD = re.compile(r"<(title|summary|review_text|text|rating)>(.*?)</\1>", re.DOTALL)
ENTITY = re.compile(r"&#?\w+;")


def unescape(text: str) -> str:
    """Decode complete entities only, so that a bare ampersand, as in "cut&copy", stays as it is."""
    return ENTITY.sub(lambda match: html.unescape(match[0]), text).strip()


def reviews(content: str) -> list[tuple[str, str | None]]:
    """Each review's title and body as one text, with the class of its rating if it has one."""
    found = []
    for _, body in RECORD.findall(content):
        fields = {name: unescape(value) for name, value in FIELD.findall(body)}
        parts = [fields[name] for name in ("title", "summary", "review_text", "text") if name in fields]
        label = stars_to_class(float(fields["rating"])) if fields.get("rating") else None
        found.append(("\n".join(parts).strip() if parts else unescape(body), label))
    return found

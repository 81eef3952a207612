"""The user's own domains, kept by name so that every notebook and the runner can load them."""

import json
from dataclasses import asdict
from pathlib import Path

from workbench.corpora.domain import Domain
from workbench.files import forget, user_names, user_path, write_atomically

FORMAT = 1


def _path(name: str) -> Path:
    return user_path("domains", name, ".json")


def names() -> list[str]:
    return user_names("domains")


def remove(name: str) -> None:
    forget("domains", name, ".json")


def put(domain: Domain) -> None:
    content = json.dumps({"format": FORMAT, **asdict(domain)}, default=lambda label: label.item())
    write_atomically(_path(domain.name), content.encode())


def get(name: str) -> Domain:
    try:
        fields = json.loads(_path(name).read_bytes())
    except ValueError as error:
        raise ValueError(f"{_path(name)} is damaged. Read the original file and keep the domain again.") from error
    if fields.pop("format") > FORMAT:
        raise ValueError(f"{_path(name)} was written by a newer workbench. Upgrade to open it.")
    return Domain(**fields)

"""The files that keep a pair's named settings, and the edits of its pivots, from one notebook to the next."""

import json
from dataclasses import dataclass, field
from typing import Self, TypedDict

from workbench.aliases import Fields
from workbench.methods import estimators
from workbench.storage.folders import user_path
from workbench.storage.writing import locked, read_versioned, write_atomically

FORMAT = 1


class Settings(TypedDict):
    method: str  # a name in METHODS
    parameters: Fields


def read(pair_name: str) -> dict[str, Settings]:
    """The settings kept for a pair, by the names that the user gave them."""
    path = user_path("models", pair_name, ".json")
    if not path.exists():
        return {}
    remedy = "Mend or delete it, and keep the models again."
    # Release 0.2 also had gensim run the settings of the compiled word2vec.
    content = path.read_bytes().replace(b'"word2vec": "gensim-quick"', b'"word2vec": "compiled"')
    return read_versioned(content, path, FORMAT, lambda fields: fields["models"], remedy)


def change(pair_name: str, name: str, settings: Settings | None) -> None:
    """Store settings under `name`, or with None remove that name. What others keep meanwhile is not lost."""
    path = user_path("models", pair_name, ".json")
    with locked(path):
        models = read(pair_name)
        if settings is None:
            models.pop(name, None)
        else:
            models[name] = settings
        content = json.dumps({"format": FORMAT, "name": pair_name, "models": models}, default=_as_json)
        write_atomically(path, content.encode())


def _as_json(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"Only numbers, texts and lists can be kept, not {estimators.brief(value)}. Use add.")
    return value.tolist()


@dataclass
class Edits:
    """What the user has done to a list of pivots."""

    n_pivots: int = 100
    struck: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, pair_name: str) -> Self:
        path = user_path("pivots", pair_name, ".json")
        if not path.exists():
            return cls()
        return read_versioned(path.read_bytes(), path, FORMAT, lambda fields: cls(**fields["edits"]), "Delete it.")

    def write(self, pair_name: str) -> None:
        content = json.dumps({"format": FORMAT, "name": pair_name, "edits": vars(self)})
        write_atomically(user_path("pivots", pair_name, ".json"), content.encode())

    def applied_to(self, start: list[str]) -> list[str]:
        return [name for name in dict.fromkeys(start + self.added) if name not in self.struck]

"""Bring a model that was saved in an earlier format up to date, so that it predicts as it did."""

from workbench.features.text import FORMAT_1_TOKENIZERS
from workbench.methods import registered_name
from workbench.methods.base import Method
from workbench.methods.pretrained import Pretrained


def from_format_1(model: Method) -> None:
    """Change `model` in place."""
    parameters = model.get_params(deep=False)
    if "tokenizer" in parameters and not callable(model.tokenizer):
        usual = "thesis" if hasattr(model, "vocabulary_") else "words"
        # The oldest files name no tokeniser. They have been given today's default, which format 1 may not know.
        as_it_was = f"{model.tokenizer}-1"
        model.tokenizer = as_it_was if as_it_was in FORMAT_1_TOKENIZERS else f"{usual}-1"
    if registered_name(model) == "aan" and model.start == "random":
        model.start = "short-word2vec"  # which is what "random" did
    if parameters.get("word2vec") == "gensim-quick":
        model.word2vec = "compiled"  # the same settings, should it be fitted again
    if parameters.get("keep_labels") is False and len(model.classes_) > 2:
        model.keep_labels = True  # with more than two classes they were always kept
    if isinstance(model, Pretrained):
        # Its weights were not recorded, and the prefix went by the encoder's name.
        by_name = "query: " if "e5-" in str(model.model).lower() else ""
        model.encoder_ = {"prefix": by_name if model.prefix is None else model.prefix, "at most": model.max_tokens}

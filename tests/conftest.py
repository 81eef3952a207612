import os
import signal

import pytest

import workbench as wb
from workbench.corpora.catalogue import Seen
from workbench.experiments.choice import remember_pair

pytest_plugins = ["browser"]
USERS_ENVIRONMENT = dict(os.environ)  # before `shared_home` cuts the tests off from the downloaded encoders
SYNTHETIC = ("synthetic/novels", "synthetic/gadgets")
# Small enough for a second or two each, and large enough to learn.
SMALL = {
    "pivot-profiles": {"n_pivots": 12},
    "scl-mi": {"n_pivots": 12, "dim": 6, "max_epochs": 40},
    "msda": {"n_reconstructed": 150, "n_layers": 2},
    "msda-dan": {"n_reconstructed": 150, "n_layers": 2},
    "ae-scl": {"n_pivots": 12, "dim": 16},
    "ae-scl-sr": {"n_pivots": 12, "dim": 16, "learning_rate": 0.01},
    "dann": {"max_epochs": 5},
    "aan": {"max_epochs": 6},
    "deep-coral": {"max_epochs": 4},
    "source-only": {"max_epochs": 4},
    "prediction-propagation": {"max_epochs": 4, "k": 1, "learning_rate": 0.01},
    "self-training": {"teacher": "tfidf", "rounds": 2},
    "co-training": {"max_pool": 300},
    "adapted-encoder": {"n_pivots": 12, "max_pool": 200, "batch_size": 64},
}


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """The tests see an empty mirror and no Hugging Face, so none of them downloads a corpus or an encoder."""
    os.environ["HF_HOME"] = str(tmp_path_factory.mktemp("hub"))
    os.environ["HF_HUB_OFFLINE"] = "1"
    for name in ("HF_HUB_CACHE", "SENTENCE_TRANSFORMERS_HOME"):
        os.environ.pop(name, None)
    os.environ["WORKBENCH_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["WORKBENCH_DATA"] = str(tmp_path_factory.mktemp("mirror"))
    os.environ.pop("WORKBENCH_CACHE", None)


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and the tests' own processes would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def synthetic_picked():
    remember_pair(*SYNTHETIC)


@pytest.fixture(scope="session")
def domains():
    return wb.synthetic_pair()


@pytest.fixture(scope="session")
def pair():
    return wb.Pair(*SYNTHETIC)


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory, domains):
    """A sentence-transformers model with random weights, small enough to build here."""
    pytest.importorskip("sentence_transformers")
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    words = sorted({word for domain in domains for text in domain.texts for word in text.split()})
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]))
    torch.manual_seed(0)
    shape = {"hidden_size": 256, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(words) + 5, **shape)).save_pretrained(folder)
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    SentenceTransformer(str(folder)).save(str(folder / "sentences"))
    return str(folder / "sentences")


@pytest.fixture(scope="session")
def language_model_folder(tmp_path_factory, domains):
    """A language model that has learned, in a second, to answer a question about a synthetic text with its class."""
    pytest.importorskip("sentence_transformers")
    from pretrained_models import trained

    return trained(tmp_path_factory.mktemp("language-model"), domains)


@pytest.fixture
def small(request):
    def make(name, **more):
        if name == "prompted":
            more = {"model": request.getfixturevalue("language_model_folder"), **more}
        elif hasattr(wb.METHODS[name], "max_tokens"):
            more = {"model": request.getfixturevalue("encoder_folder"), "C": 10.0, **more}
        return wb.METHODS[name](**{**SMALL.get(name, {}), **more})

    return make


@pytest.fixture(autouse=True)
def as_in_a_new_kernel():
    """Showing a domain of one's own changes what a kernel saves from then on."""
    yield
    Seen.own_data = False

"""Machines and encoders other than the usual ones."""

import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
from sklearn.ensemble import VotingClassifier

import workbench as wb
from workbench.experiments import executors
from workbench.features import sentences


def test_a_fit_on_the_cpu_leaves_cuda_alone():
    script = """
import os, torch, workbench as wb
os.environ["WORKBENCH_CACHE"] = "off"
torch.cuda.is_available, torch.cuda.device_count = lambda: True, lambda: 1
torch.cuda.get_rng_state = torch.cuda.manual_seed_all = lambda *_: os._exit(3)
source, target = wb.synthetic_pair(n_labeled=100, n_unlabeled=250)
teacher = wb.AESCL(n_pivots=5, max_epochs=1)
for model in wb.SelfTraining(teacher=teacher, rounds=1, device="cpu"), wb.DANN(max_epochs=1, device="cpu"):
    model.fit(source.texts, source.labels, source, target).predict(target.texts)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_map_starts_no_second_openmp_and_leaves_pytorchs_threads_alone():
    script = """
import os
os.environ.update(OMP_NUM_THREADS="1", NUMBA_NUM_THREADS="2")
os.environ.pop("NUMBA_THREADING_LAYER", None)
import sys, numba, numpy as np, torch
from workbench.features.compiling import umap
assert torch.get_num_threads() == 1
umap(1 - np.eye(6), 0, 3, 0.1)
assert torch.get_num_threads() == 1
assert numba.threading_layer() == "workqueue" and "numba.np.ufunc.omppool" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_encoder_that_was_fitted_on_a_gpu_predicts_without_one(small, domains, tmp_path):
    model, texts = small("pretrained").fit(domains[0].texts, domains[0].labels), ["word3 never encoded before"]
    wb.save(model.set_params(device="cuda"), tmp_path / "model")
    found = wb.load(tmp_path / "model").predict_proba(texts)
    np.testing.assert_allclose(found, model.set_params(device="cpu").predict_proba(texts), atol=1e-4)


def test_an_encoder_of_static_embeddings(encoder_folder, domains, pair, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    static = StaticEmbedding(SentenceTransformer(encoder_folder).tokenizer, embedding_dim=200)
    SentenceTransformer(modules=[static]).save(str(tmp_path))
    model, held_out = wb.Pretrained(model=str(tmp_path), C=10.0), wb.synthetic_pair(n_unlabeled=0, seed=1)[0]
    assert model.fit(domains[0].texts, domains[0].labels).score(held_out.texts, held_out.labels) > 0.7
    assert model.characters_read(["great " * 600]) == [3600]
    assert set(wb.counterparts(pair, model, "gripping").domain) == {"target"}

    rows = static.embedding.weight.detach().numpy()[list(map(static.tokenizer.token_to_id, ["great", "awful"]))]
    found = sentences.in_context(model.encoder(), ["Great word1", "", "word2 awful"], ["great", "awful"], "", 96)
    np.testing.assert_allclose(found, rows - rows.mean(axis=0), atol=1e-5)
    with pytest.raises(ValueError, match="no transformer"):
        wb.AdaptedEncoder(model=str(tmp_path), mask=None, finetune=True).fit(domains[0].texts, domains[0].labels)


class InThisProcess:
    """Stands for a pool of workers, and for a client of Dask."""

    def __init__(self, *addresses):
        self.nthreads = lambda: dict.fromkeys(addresses, 1)

    def submit(self, task, *arguments):
        return task(*arguments)

    def shutdown(self, **options):
        pass

    def get_executor(self, **options):
        return self


@pytest.mark.parametrize(
    ("workers", "expected"),
    [
        (1, "auto"),
        (2, "cpu"),
        (["tcp://first:1", "tcp://second:1"], "auto"),
        (["tcp://first:1", "tcp://first:2"], "cpu"),
    ],
)
def test_workers_that_share_a_machine_take_its_gpu_only_if_told_to(workers, expected, monkeypatch):
    monkeypatch.setattr(executors, "work", lambda grid, candidates, data: candidates)
    if isinstance(workers, int):
        monkeypatch.setattr("loky.get_reusable_executor", lambda *_, **options: InThisProcess())
        opened = executors.local(workers)
    else:
        distributed = pytest.importorskip("distributed")
        monkeypatch.setattr(distributed, "Client", lambda _: nullcontext(InThisProcess(*workers)))
        opened = executors.cluster("a scheduler")
    vote = VotingClassifier([("usual", wb.Pretrained()), ("told", wb.DANN(device="cuda"))])
    with opened as executor:
        alone, vote = executor.submit([], [wb.DANN(), vote], None)
    assert [alone.device, *(member.device for _, member in vote.estimators)] == [expected, expected, "cuda"]

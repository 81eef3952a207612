"""Machines and encoders other than the usual ones."""

import subprocess
import sys

import numpy as np

import workbench as wb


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


def test_a_map_leaves_pytorchs_threads_alone():
    script = """
import os
os.environ.update(OMP_NUM_THREADS="1", NUMBA_NUM_THREADS="2")
import numpy as np, torch
from workbench.analysis.compiled import umap
assert torch.get_num_threads() == 1
umap(1 - np.eye(6), 0, 3, 0.1)
assert torch.get_num_threads() == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_encoder_that_was_fitted_on_a_gpu_predicts_without_one(small, domains, tmp_path):
    model, texts = small("pretrained").fit(domains[0].texts, domains[0].labels), ["word3 never encoded before"]
    wb.save(model.set_params(device="cuda"), tmp_path / "model")
    found = wb.load(tmp_path / "model").predict_proba(texts)
    np.testing.assert_allclose(found, model.set_params(device="cpu").predict_proba(texts), atol=1e-4)


def test_an_encoder_of_static_embeddings(encoder_folder, domains, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.models import StaticEmbedding

    static = StaticEmbedding(SentenceTransformer(encoder_folder).tokenizer, embedding_dim=200)
    SentenceTransformer(modules=[static]).save(str(tmp_path))
    model, held_out = wb.Pretrained(model=str(tmp_path), C=10.0), wb.synthetic_pair(n_unlabeled=0, seed=1)[0]
    assert model.fit(domains[0].texts, domains[0].labels).score(held_out.texts, held_out.labels) > 0.7

"""The claims that make the implementation of Bakker (2019) trustworthy."""

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import cosine_similarity
from torch import nn

import workbench as wb
from workbench import progress
from workbench.corpora.synthetic import PLANTED
from workbench.methods import adversarial, sequence
from workbench.methods.adversarial import AspectNetwork
from workbench.methods.propagation import Propagator
from workbench.storage import cache

IDS = torch.tensor([[2, 3, 4, 5, 6, 7, 8, 9], [10, 11, 12, 0, 0, 0, 0, 0]])


@pytest.fixture
def network():
    torch.manual_seed(0)
    return Propagator(20, 2, k=2, m=16, global_dim=3, lstm=4, dense=8, filters=32)


def test_a_word_reaches_its_k_neighbours_and_never_itself(network):
    words = torch.randn(1, 8, 21)
    jacobian = torch.autograd.functional.jacobian(lambda w: network.neighbourhoods(w, IDS[:1] > 0).sum(2)[0], words)
    distance = (torch.arange(8)[:, None] - torch.arange(8)).abs()
    assert torch.equal(jacobian[:, 0].abs().sum(2) > 0, (distance > 0) & (distance <= 2))


def test_each_phase_changes_exactly_the_parameters_of_table_3_1(pair):
    model = pair.model("prediction-propagation", max_epochs=1)
    with torch.random.fork_rng():
        torch.manual_seed(1)
        start = {name: value.numpy() for name, value in model._build().state_dict().items()}
    omega = {name for name in start if name.startswith(("reader.", "head."))}
    states = [start, *model.phase_weights_]
    for phase in range(1, 6):
        changed = {name for name in start if not np.array_equal(states[phase - 1][name], states[phase][name])}
        assert changed == (omega if phase in (2, 5) else set(start) - omega), phase


@pytest.mark.parametrize("stop", [False, True])
def test_the_reconstruction_gradient_reaches_the_classifier_unless_stopped(network, stop):
    network.word_loss(network.codes(IDS, stop_gradient=stop), IDS[IDS > 0], None).backward()
    for parameter in [*network.head.parameters(), *network.reader.parameters()]:
        assert (parameter.grad is None) if stop else parameter.grad.abs().sum() > 0


def test_the_decoder_is_the_embedding(network):
    torch.testing.assert_close(network.decode(torch.eye(21)) - network.word_bias, network.embedding.weight.T)


def test_padding_changes_no_prediction_or_code(network):
    aan = AspectNetwork([word == 11 for word in range(20)], 5, 6, 2).eval()
    for model in (network, aan):
        torch.testing.assert_close(model(IDS)[1], model(IDS[1:, :3])[0])
    torch.testing.assert_close(network.codes(IDS)[8:], network.codes(IDS[1:, :3]))


def test_the_reader_equals_a_packed_bidirectional_lstm(network):
    ours, packed = network.reader, nn.LSTM(21, 4, batch_first=True, bidirectional=True)
    packed.load_state_dict(
        ours.forwards.state_dict() | {f"{k}_reverse": v for k, v in ours.backwards.state_dict().items()}
    )
    words = network.embedding(IDS)
    outputs = nn.utils.rnn.unpack_sequence(
        packed(nn.utils.rnn.pack_padded_sequence(words, [8, 3], batch_first=True))[0]
    )
    for row, output in enumerate(outputs):
        states = torch.cat([words[row, : len(output)], output], dim=1)
        torch.testing.assert_close(
            ours(words, IDS > 0)[row], ours.dense(ours.attention(states)[:, 0].softmax(0) @ states)
        )


def test_aan_takes_the_maximum_over_each_sentence_and_the_mean_over_sentences():
    aan = AspectNetwork([word == 4 for word in range(20)], 5, 6, 2).eval()
    kernel = aan.convolution.weight.view(6, 3, 5).transpose(1, 2)
    sentences = [
        nn.functional.conv1d(aan.embedding(part).T[None], kernel, aan.convolution.bias, padding=1)
        for part in IDS[0].split([3, 5])
    ]
    expected = torch.stack([aan.norm(sentence).relu().amax(2)[0] for sentence in sentences]).mean(0)
    torch.testing.assert_close(aan.features(IDS)[0], expected)


def test_the_sampled_softmax_learns_the_true_word_frequencies(network):
    frequencies, rng = torch.tensor([0.5**rank for rank in range(1, 21)]), np.random.default_rng(0)
    optimizer = torch.optim.Adam([network.word_bias], lr=0.02)
    for _ in range(600):
        words = torch.tensor(np.minimum(rng.geometric(0.5, 32) - 1, 19))
        optimizer.zero_grad()
        network.word_loss(torch.zeros(32, 21), words, frequencies).backward()
        optimizer.step()
    ratios = (network.word_bias[:8] - network.word_bias[0]).exp() / (frequencies[:8] / frequencies[0])
    assert ratios.min() > 0.5 and ratios.max() < 2  # uncorrected, the rarer words come out over four times too likely


def test_buckets_cover_every_row_once_with_little_padding():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 40, 1000)
    batches = sequence.bucketed((np.arange(40) < lengths[:, None]).astype(int), np.arange(1000), 32, rng)
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.2 * lengths.sum()


def test_gradient_reversal_its_schedule_and_coral():
    x = torch.randn(9, 4, requires_grad=True)
    adversarial.reverse_gradient(x, 0.3).sum().backward()
    assert torch.equal(adversarial.reverse_gradient(x, 0.3), x) and torch.allclose(x.grad, torch.tensor(-0.3))
    assert adversarial.ramp(10 * 0.2) == pytest.approx(2 / (1 + np.exp(-10 * 0.2)) - 1)
    a, b = x.detach().split([5, 4])
    assert adversarial.coral_loss(a, b).item() == pytest.approx(
        ((np.cov(a.T.numpy()) - np.cov(b.T.numpy())) ** 2).sum() / 64, 1e-4
    )
    assert adversarial.coral_loss(a[:1], b) == 0


def test_an_interrupted_fit_resumes_after_its_last_finished_phase(home, domains, monkeypatch):
    def fit():
        return wb.PredictionPropagation(max_epochs=1).fit(
            domains[0].texts, domains[0].labels, None, domains[1].unlabeled
        )

    def interrupt(step):
        if step.task == "Phase 4" and step.done:
            raise KeyboardInterrupt

    with progress.listen(interrupt), pytest.raises(KeyboardInterrupt):
        fit()
    with cache.ledger() as book:
        resumed = fit()
    assert book.computed == ["phase 4", "phase 5"]
    monkeypatch.setenv("WORKBENCH_CACHE", "off")
    assert (resumed.predict_proba(domains[1].texts) == fit().predict_proba(domains[1].texts)).all()


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
@pytest.mark.parametrize(
    ("name", "width"), [("prediction-propagation", 1024), ("dann", 128), ("aan", 150), ("deep-coral", 1024)]
)
def test_the_paper_size_trains(domains, name, width, device):
    source, target = domains
    model = wb.METHODS[name](size="paper", max_epochs=1, max_length=6, min_count=1, device=device)
    assert model.fit(source.texts[:12], source.labels[:12], None, target.unlabeled[:12]).transform(["word1"]).shape == (
        1,
        width,
    )
    if name == "prediction-propagation":
        assert model.weights_["convolution.weight"].shape == (2048, 74, 7)


def test_long_documents_are_cut_at_max_length(pair):
    model, start = pair.model("source-only", max_length=4, max_epochs=2), "word1 great word2 word3"
    cut, whole, other = model.predict_proba([start, f"{start} awful awful", "word1 awful word2 word3"])
    assert cut == pytest.approx(whole) and cut != pytest.approx(other)


def test_the_word2vec_start_puts_a_targets_word_beside_those_of_its_tone(pair):
    def lead(start):
        model = pair.model("source-only", start=start, max_epochs=1, learning_rate=1e-9)
        rows = dict(zip(model.vocabulary_, model.weights_["embedding.weight"], strict=True))
        pivots, own = ([rows.get(w[side], rows["great"]) for tone in PLANTED.values() for w in tone] for side in (0, 2))
        cosines, same_tone = cosine_similarity(pivots, own), np.kron(np.eye(2), np.ones((6, 6))) > 0
        return cosines[same_tone].mean() - cosines[~same_tone].mean()

    assert lead("word2vec") > 0.1 > lead("random")


@pytest.mark.parametrize(("steps", "passes"), [(0, 1), (9, 1), (10, 2), (28, 4)])
def test_an_epoch_is_whole_passes_that_come_to_enough_steps(steps, passes):
    ids = np.ones((100, 3), int)
    data = sequence.WordIds(ids, np.arange(100) % 2, ids, ids, 0.1, 10, steps, 1, 1, 0, "cpu")
    assert np.bincount(data.epoch, minlength=100)[data.training].tolist() == [passes] * 90
    assert not set(data.epoch) & set(data.validation)


def test_keeping_the_labels_changes_phase_5_alone_and_lowers_the_sources_loss(pair):
    free, kept = (pair.model("prediction-propagation", max_epochs=1, keep_labels=keep) for keep in (False, True))
    texts, labels = pair.training
    before, after = (model.staged_predict_proba(texts) for model in (free, kept))
    assert np.array_equal(before["phase 4"], after["phase 4"])
    assert log_loss(labels, after["phase 5"]) < log_loss(labels, before["phase 5"])

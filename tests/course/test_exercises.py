"""Every checker gets a right answer that is written another way, and wrong ones that it has never seen."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from statsmodels.stats.contingency_tables import mcnemar
from torch import nn
from torch.nn import functional as F

from workbench import course
from workbench.course.desk import answer
from workbench.course.exercises import everything, find

every_exercise = pytest.mark.parametrize("exercise", everything(), ids=lambda exercise: exercise.name)


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(context, features, strength):
        context.strength = strength
        return features.view_as(features)

    @staticmethod
    def backward(context, gradient):
        return -context.strength * gradient, None


def frozen(vectors):
    layer = nn.Linear(*vectors.shape[::-1])
    layer.weight.data = vectors
    layer.weight.requires_grad = False
    return layer


def epoch(batches, loss_of, optimizer):
    losses = []
    for loss in map(loss_of, batches):
        loss.backward()
        optimizer.step()
        optimizer.zero_grad(set_to_none=True)
        losses.append(loss)
    return torch.stack(losses).mean()


def over_all_erasures(x, noise):
    masks = np.array(list(itertools.product([0, 1], repeat=x.shape[1])))
    roots = np.sqrt(np.prod(np.where(masks, 1 - noise, noise), axis=1))
    erased = np.vstack([root * x * mask for root, mask in zip(roots, masks, strict=True)])
    return np.linalg.lstsq(erased, np.vstack([root * x for root in roots]))[0]


def one_round(train, texts, labels, pool, keep):
    teacher = train(texts, labels)
    rows = sorted(zip(teacher.predict_proba(pool).max(axis=1), teacher.predict(pool), pool, strict=True))[::-1]
    for label in set(labels):
        for _, _, text in [row for row in rows if row[1] == label][:keep]:
            texts.append(text)  # in place, which must not spoil the next input
            labels.append(label)
    return train(texts, labels)


def em(probabilities, source, steps):
    shares = list(source)
    for _ in range(steps):
        rows = [[p * new / old for p, new, old in zip(row, shares, source, strict=True)] for row in probabilities]
        shares = [sum(row[k] / sum(row) for row in rows) / len(rows) for k in range(len(source))]
    return shares


def rank(similarity, i, j):
    pairs = list(itertools.combinations(range(len(similarity)), 2))
    return stats.rankdata([-similarity[pair] for pair in pairs])[pairs.index((min(i, j), max(i, j)))]


def pivots(scores, in_source, in_target, floor, n):
    frequent = [{name for name, count in side.items() if count >= floor} for side in (in_source, in_target)]
    return tuple(sorted(frequent[0] & frequent[1], key=scores.get, reverse=True)[:n])


def coral(source, target):
    s, t = ((x - x.mean(0)).T @ (x - x.mean(0)) / (len(x) - 1) for x in (source, target))
    return F.mse_loss(s, t) / 4


RIGHT = {
    "text_features": lambda words: CountVectorizer(ngram_range=(1, 2)).build_analyzer()(" ".join(words)),
    "mutual_information": lambda counts: metrics.mutual_info_score(None, None, contingency=counts),
    "choose_pivots": pivots,
    "one_sidedness": lambda c: max(
        math.log(stats.contingency.odds_ratio(2 * c[:, list(two)] + 1, kind="sample").statistic)
        for two in itertools.permutations(range(c.shape[1]), 2)
    ),
    "forward": lambda x, w, b, v, c: [F.linear(x, w), F.linear(F.linear(x, w, b).sigmoid(), v, c).sigmoid()],
    "pivot_loss": F.binary_cross_entropy,
    "train_epoch": epoch,
    "kept_epoch": lambda losses: np.argmax(np.diff([*losses, np.inf]) >= 0) + 1,
    "frozen_decoder": frozen,
    "only_first_right": lambda y, a, b: {
        k: np.sum((np.array(y) == k) & (np.array(a) == k) & (np.array(b) != k)) for k in np.unique(y)
    },
    "mcnemar": lambda a, b: mcnemar(metrics.confusion_matrix(a, b, labels=[False, True]), exact=True).pvalue,
    "cosines": metrics.pairwise.cosine_similarity,
    "cosine_rank": rank,
    "nearest": lambda d, k: [sorted(set(range(len(d))) - {i}, key=lambda j: row[j])[:k] for i, row in enumerate(d)],
    "agreement": lambda near, g: np.mean([g[i] == g[j] for i, row in enumerate(near) for j in row]),
    "effective_weights": lambda d, e, h: [x @ d + (x @ e) @ h for x in np.eye(len(d))],
    "slice_gains": lambda s, a, b: pd.Series(1.0 * a - b).groupby(np.array(s)).mean().to_dict(),
    "mean_pool": lambda states, real: [text[mask == 1].mean(axis=0) for text, mask in zip(states, real, strict=True)],
    "mask_pivots": lambda words, pivots: (
        [dict.fromkeys(pivots, "[MASK]").get(word, word) for word in words],
        [number for word in words for number, pivot in enumerate(pivots) if pivot == word],
    ),
    "scl_projection": lambda w, dim: -TruncatedSVD(dim, random_state=0).fit_transform(w),
    "pivot_profiles": lambda words, pivots, is_target: [
        pd.DataFrame(pivots).groupby(is_target).transform(lambda own: own - own.mean())[holds == 1].mean()
        for holds in words.T
    ],
    "msda_weights": over_all_erasures,
    "auc": lambda scores, positive: metrics.roc_auc_score(positive, scores),
    "contexts": lambda ids, k: np.delete(np.lib.stride_tricks.sliding_window_view(np.pad(ids, k), 2 * k + 1), k, 1),
    "reverse_gradient": Reversal.apply,
    "coral_loss": coral,
    "self_training_round": one_round,
    "em_shares": em,
    "importance_weights": lambda p, s, t: [(q / t) / ((1 - q) / s + 1e-12) for q in p],
    "effective_size": lambda w: len(w) / (1 + stats.variation(w) ** 2),
    "divergence": lambda s, t: (
        2 * np.abs(np.subtract(*(metrics.pairwise_distances(x, metric="hamming") for x in (s, t)))).max()
    ),
}
# Slips in the solution's own code, as "right → wrong".
SLIPS = {
    "text_features": ["{first} {second} → {second} {first}", "words[1:] → words[2:]", "set(words) | → set(words) &"],
    "mutual_information": ["np.log( → np.log10(", "joint > 0 → joint > 0.2", "np.sum(joint[ → np.mean(joint["],
    "choose_pivots": ["min( → max(", "[:n] → ", "-scores[name] → name", ">= floor → > floor"],
    "one_sidedness": [" - log_odds.min() → ", "[0] + 0.5 → [0] + 1", "np.log( → ("],
    "forward": [" + b_h → ", " + b_r → ", "torch.sigmoid(h_ → torch.tanh(h_", "+ b_h → + b_h.detach()"],
    "pivot_loss": ["log(1 - r) → log(r)", "torch.log( → torch.log2(", ".mean() → .mean(dim=1)"],
    "train_epoch": ["optimizer.step() → optimizer.step", "optimizer.zero_grad() → pass", "total += → total ="],
    "kept_epoch": [">= → <=", "return len(losses) → return 1", "range(1, → range(0,"],
    "frozen_decoder": ["=False → =True", "vectors.clone() → vectors.T", "return layer → return layer.weight"],
    "only_first_right": ["label and → label or", "other != label → other == label", "one == label and → "],
    "mcnemar": ["min(wins, losses) → wins", "min(wins, losses) → max(wins, losses)", "2 * tail → tail"],
    "cosines": ["axis=1 → axis=0", "unit @ unit.T → unit @ vectors.T", "unit @ unit.T → abs(unit @ unit.T)"],
    "cosine_rank": ["pairs > → pairs >=", "similarity), 1) → similarity), 2)", " + 1) / 2 → ) / 2"],
    "nearest": ["axis=1 → axis=0", ":k] → :k + 1]", "np.inf → 0"],
    "agreement": ["np.mean → np.sum", "groups[:, None] → groups[0]", "groups[neighbours] → neighbours"],
    "effective_weights": ["direct + → direct - ", "encoder @ of_hidden → encoder.sum(axis=1)"],
    "slice_gains": ["== name → != name", "second_right[inside] → second_right"],
    "mean_pool": ["sums / lengths → sums", "(states * is_token[:, :, None]) → states"],
    "mask_pivots": ["if word in pivots else → if word not in pivots else", "pivots.index(word) → words.index(word)"],
    "scl_projection": ["values[:dim] → values[:dim] ** 2", "u[:, :dim] → u[:, -dim:]", "u[:, :dim] * → u[:, :dim] /"],
    "pivot_profiles": [
        "(pivots - usual) → pivots",
        "[~is_target] → [is_target]",
        "words.sum( → words.max(",
    ],
    "msda_weights": ["keep**2 → keep", "diagonal() * keep → diagonal()", "np.linalg.solve(q, → np.divide(q,"],
    "auc": ["margins > 0 → margins >= 0", "np.mean( → np.sum(", "[~positive] → "],
    "contexts": ["i + k + 1 : → i + k :", "[0] * k → [0]", "len(ids) → len(ids) - 1"],
    "reverse_gradient": ["return features.detach() → return features", "- strength → - strength**2", "() - → () +"],
    "coral_loss": ["shape[1] → shape[0]", ".square() → .abs()", "target.T → target.detach().T"],
    "self_training_round": ["argsort(- → argsort(", "[:keep] → [:1]", "[label] → [labels[0]]"],
    "em_shares": ["range(steps) → range(100)", "shares = source_shares → shares = 1", "axis=1, k → axis=0, k"],
    "importance_weights": ["(1 - p_target) → 1", " * n_source → ", "* n_source / → / n_source *"],
    "effective_size": ["weights**2 → weights", "weights.sum() → weights.max()", "** 2 / → ** 2 *"],
    "divergence": ["max(gaps) → np.mean(gaps)", "abs( → (-", "on_target[g] → on_target[h]"],
}


def written(code, name):
    """As in a notebook that has imported nothing: there is no module, and the cell brings its own imports."""
    namespace = {}
    exec(code.partition("wb.course.check")[0], namespace)
    return namespace[name]


@pytest.mark.parametrize("name", RIGHT)
def test_any_right_answer_passes(name):
    assert (verdict := course.check(RIGHT[name], name)), verdict


@every_exercise
def test_the_solved_cell_passes_by_itself(exercise):
    assert "workbench" not in exercise.cell(solved=True)
    assert course.check(written(exercise.cell(solved=True), exercise.name))


@every_exercise
def test_the_stub_is_not_attempted(exercise):
    cell = exercise.cell()
    for body in ["raise NotImplementedError", "pass", "..."]:
        stub = written(cell.replace("raise NotImplementedError", body), exercise.name)
        assert course.check(stub).status == "not attempted"


@pytest.mark.parametrize("name", SLIPS)
def test_slips_are_wrong(name):
    exercise = find(name)
    code = exercise.cell(solved=True)
    head, quotes, body = code.rpartition('"""')
    for right, wrong in (slip.split(" → ") for slip in [*SLIPS[exercise.name], "return  → _ = "]):
        assert right in body
        verdict = course.check(written(head + quotes + body.replace(right, wrong), exercise.name))
        assert verdict.status == "wrong" and verdict.case and verdict.differences, (right, wrong)


@every_exercise
def test_each_usual_mistake_is_named(exercise):
    assert len(exercise.mistakes) >= 3
    assert [exercise.check(wrong).mistake for wrong in exercise.mistakes.values()] == list(exercise.mistakes)


def test_a_verdict_shows_the_smallest_failing_input_and_both_values():
    verdict = course.check(lambda counts: RIGHT["mutual_information"](counts) / math.log(2), "mutual_information")
    assert verdict.case["counts"].tolist() == [[3, 1], [1, 3]] and "bits" in verdict.mistake
    nats = 0.75 * math.log(1.5) + 0.25 * math.log(0.5)
    assert verdict.differences["result"] == pytest.approx((nats, nats / math.log(2)))
    assert "0.13081" in verdict._repr_html_() and "0.18872" in repr(verdict)
    assert course.check(lambda words: set(words[:1]), "text_features").case == {"words": ["not", "good"]}


def test_an_unusual_mistake_gets_no_false_name_and_its_text_stays_text():
    verdict = course.check(lambda *_: "<b>", "mcnemar")
    assert verdict.status == "wrong" and not verdict.mistake and "'<b>'" not in verdict._repr_html_()
    verdict = course.check(lambda x, w, *_: (x @ w.T).numpy(), "forward")
    assert "RuntimeError" in verdict.message and not verdict.mistake


@pytest.mark.parametrize("body", ["while True:\n        pass", "while True: pass"])
def test_an_endless_loop_is_stopped(body, monkeypatch):
    monkeypatch.setattr("workbench.course.checking.SECONDS", 0.01)
    loop = written(f"def auc(scores, positive):\n    {body}", "auc")
    assert "never end" in course.check(loop).message


def test_the_solution_stands_in_for_an_answer_that_does_not_pass(capsys):
    right, stub = written(find("auc").cell(True), "auc"), written(find("mcnemar").cell(), "mcnemar")
    assert answer(right, stub) == [right, find("mcnemar").solution]
    assert "your `auc`. **The solution stands in** for `mcnemar` (not attempted)" in capsys.readouterr().out


def test_hints_lead_to_the_solution_and_wrong_calls_are_explained():
    assert "Hint 2" not in course.hint("mcnemar").data and "hint(mcnemar, 2)" in course.hint("mcnemar").data
    assert "solution(mcnemar)" in course.hint("mcnemar", 9).data and "comb(" in course.solution("mcnemar").data
    with pytest.raises(ValueError, match="Did you mean 'mcnemar'"):
        course.hint("mcnemars")
    with pytest.raises(TypeError, match="no quotes"):
        course.check("mcnemar")


def test_the_glossary_answers_by_term():
    assert course.glossary("auc").data.startswith("**AUC.**") and "\n\n" not in course.glossary("auc").data
    with pytest.raises(ValueError, match="no entry"):
        course.glossary("blender")

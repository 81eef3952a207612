"""What any scikit-learn model offers the views: the part that has its pivots and words, and its linear terms.

A method declares these itself. A pipeline is linear if each of its steps is known to be, and is then followed step by
step. After each one, its output is the sum of `term.values @ term.weights`. A vectoriser starts this with the identity
as its weights, each later step multiplies them by its own matrix, and the classifier's coefficients come last.
Constants are left out.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, RidgeClassifierCV, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import Binarizer, MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler
from sklearn.random_projection import BaseRandomProjection
from sklearn.svm import SVC, LinearSVC

from workbench.aliases import Classifier, Matrix
from workbench.methods import estimators
from workbench.methods.base import Method, Term

PROJECTIONS = (TruncatedSVD, PCA, BaseRandomProjection)
SCALERS = (StandardScaler, MaxAbsScaler, MinMaxScaler, RobustScaler)
REVALUING = (TfidfTransformer, Binarizer)  # they give a new value to each n-gram that a text has
BAYES = (MultinomialNB, ComplementNB, BernoulliNB)
LOG_LINEAR = (LogisticRegression, LinearDiscriminantAnalysis, *BAYES)  # softmax gives their probabilities
MARGINS = (SGDClassifier, Perceptron, RidgeClassifier, RidgeClassifierCV, LinearSVC, SVC)
# A subclass that replaces any other function of a known class may answer in its own way.
FITTING = ("fit", "_fit", "_frozen_decoder", "_check_parameters", "_teachers_logits", "available", "set_", "__")


class NotLinear(Exception):
    """A part of the model is not linear in the n-grams, or not known to be."""


def steps_of(model: BaseEstimator) -> list[BaseEstimator]:
    """A model's steps in order, with nested pipelines, searches and thresholds unwrapped."""
    model = estimators.chosen(model)
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return steps_of(getattr(model, "estimator_", model.estimator))
    if not isinstance(model, Pipeline):
        return [model]
    steps = []
    for _, step in model.steps:
        if step not in (None, "passthrough"):
            steps.extend(steps_of(step))
    return steps


def _all_steps(model: BaseEstimator) -> list[BaseEstimator]:
    """`steps_of`, with the steps of a union's branches in its place."""
    steps = []
    for step in steps_of(model):
        branches = [part for _, part in step.transformer_list] if isinstance(step, FeatureUnion) else None
        steps += [step] if branches is None else [inner for branch in branches for inner in _all_steps(branch)]
    return steps


def main_part(model: BaseEstimator) -> BaseEstimator:
    """The first step or branch that has `pivots_`; else the first method, or step with `word_vectors_`; else all."""
    steps = _all_steps(model)
    with_pivots = [step for step in steps if hasattr(step, "pivots_")]
    with_words = [step for step in steps if isinstance(step, Method) or hasattr(step, "word_vectors_")]
    return [*with_pivots, *with_words, estimators.chosen(model)][0]


def as_read_by(part: BaseEstimator, model: BaseEstimator, texts: list[str]) -> list[str]:
    """The texts after the steps of a model that clean them before they reach one of its parts."""
    for step in steps_of(model):
        if any(part is inner for inner in _all_steps(step)) or part is estimators.chosen(model):
            break
        texts = list(step.transform(texts))
    return texts


def _is(step: BaseEstimator, *kinds: type) -> bool:
    """Whether a step is of one of these classes, or of a subclass that differs only in how it is fitted."""
    ancestors = type(step).__mro__
    known = next((kind for kind in ancestors if kind.__module__.startswith(("sklearn.", "workbench.methods"))), None)
    if not isinstance(step, kinds) or known is None:
        return False
    replaced = [name for kind in ancestors[: ancestors.index(known)] for name in vars(kind)]
    return not any(callable(getattr(known, name, None)) and not name.startswith(FITTING) for name in replaced)


def _declares(step: BaseEstimator, name: str) -> bool:
    """Whether a method's declaration holds: it is ours and unchanged, or the user's class has made its own."""
    return _is(step, Method) or (isinstance(step, Method) and name in vars(type(step)))


def linear_terms(model: Classifier, texts: list[str]) -> tuple[list[Term], str]:
    """The terms of a fitted model's scores for these texts, and their unit. Raises `NotLinear` if it has none."""
    *transformers, classifier = steps_of(model)
    if not isinstance(classifier, Method):
        _check_no_shift_is_rescaled(_all_steps(model))
        return _classify(classifier, _read_steps(transformers, texts)), _unit(classifier)
    for step in transformers:
        texts = _rewritten(step, texts)
    terms = classifier.linear_terms(texts) if _declares(classifier, "linear_terms") else None
    if terms is None:
        raise NotLinear
    return terms, "log-odds"


def _check_no_shift_is_rescaled(steps: list[BaseEstimator]) -> None:
    """A constant can be left out only while every later step is affine."""
    is_shifted = False
    for step in steps:
        if is_shifted and isinstance(step, (Normalizer, BernoulliNB, *REVALUING)):
            raise NotLinear
        centres = getattr(step, "with_mean", False) or getattr(step, "with_centering", False)
        is_shifted |= centres or isinstance(step, PCA | MinMaxScaler)


# Steps that read texts


def _read(step: BaseEstimator, texts: list[str]) -> list[Term] | None:
    """The terms of a step that turns texts into vectors. None for any other step."""
    if isinstance(step, CountVectorizer):
        names = step.get_feature_names_out().tolist()
        values = sparse.csr_array(step.transform(texts), dtype=float)
        identity = sparse.eye_array(len(names), format="csr")
        return [Term(names, values, identity, characters=step.analyzer in ("char", "char_wb"))]
    if _is(step, FeatureUnion):
        return _read_union(step, texts)
    term = step.representation_term(texts) if _declares(step, "representation_term") else None
    return term and [term]


def _rewritten(step: BaseEstimator, texts: list[str]) -> list[str]:
    """The output of a step that only cleans texts."""
    output = step.transform(texts)
    if getattr(output, "ndim", 1) != 1 or not all(isinstance(text, str) for text in output):
        raise NotLinear
    return list(output)


def _read_steps(steps: list[BaseEstimator], texts: list[str]) -> list[Term]:
    for position, step in enumerate(steps):
        terms = _read(step, texts)
        if terms is not None:
            return _follow(steps[position + 1 :], terms)
        texts = _rewritten(step, texts)
    raise NotLinear


def _read_union(union: FeatureUnion, texts: list[str]) -> list[Term]:
    """Each branch's terms, moved to that branch's columns of the output."""
    factors = union.transformer_weights or {}
    branches = {name: _read_steps(steps_of(part), texts) for name, part in union.transformer_list if part != "drop"}
    widths = [terms[0].weights.shape[1] for terms in branches.values()]
    starts = np.cumsum([0, *widths])
    moved = []
    for position, (name, terms) in enumerate(branches.items()):
        placement = sparse.eye_array(widths[position], starts[-1], k=starts[position], format="csr")
        for term in terms:
            # Beside a vectoriser's many columns, a dense matrix would fill gigabytes.
            weights = sparse.csr_array(term.weights) @ placement
            moved.append(replace(term, values=term.values * factors.get(name, 1), weights=weights))
    return moved


# Steps that read vectors


def _follow(steps: list[BaseEstimator], terms: list[Term]) -> list[Term]:
    for step in steps:
        if _is(step, Normalizer):
            terms = _normalised(step, terms)
        elif _is(step, *REVALUING):
            terms = _revalued(step, terms)
        else:
            matrix = _matrix_of(step, width=terms[0].weights.shape[1])
            is_projection = isinstance(step, PROJECTIONS)
            terms = [replace(t, weights=t.weights @ matrix, adapted=t.adapted or is_projection) for t in terms]
    return terms


def _matrix_of(step: BaseEstimator, width: int) -> Matrix:
    """Inputs × outputs, for a step that selects, scales or projects columns."""
    if _is(step, SelectorMixin):
        return sparse.eye_array(width, format="csr")[:, step.get_support(indices=True)]
    if _is(step, *PROJECTIONS):
        components = step.components_.toarray() if sparse.issparse(step.components_) else step.components_
        spread = np.sqrt(step.explained_variance_) if getattr(step, "whiten", False) else 1
        return components.T / spread
    if _is(step, *SCALERS) and not getattr(step, "clip", False):
        scale = np.ones(width) if step.scale_ is None else step.scale_
        return sparse.diags_array(scale if isinstance(step, MinMaxScaler) else 1 / scale, format="csr")
    raise NotLinear


def _output(terms: list[Term]) -> sparse.csr_array:
    products = [sparse.csr_array(term.values @ term.weights) for term in terms]
    return sum(products[1:], products[0])


def _normalised(step: Normalizer, terms: list[Term]) -> list[Term]:
    """Dividing a text's vector by its length divides each of its values by the same."""
    before = _output(terms)
    after = sparse.csr_array(step.transform(before))
    factors = abs(after).sum(axis=1) / np.maximum(abs(before).sum(axis=1), 1e-300)
    return [replace(term, values=sparse.diags_array(factors, format="csr") @ term.values) for term in terms]


def _revalued(step: BaseEstimator, terms: list[Term]) -> list[Term]:
    if any(term.adapted for term in terms):  # then the columns are no longer n-grams
        raise NotLinear
    after = sparse.csr_array(step.transform(sparse.csr_matrix(_output(terms))), dtype=float)
    signs = [abs(sparse.csr_array(term.weights).sign()) for term in terms]
    return [replace(term, values=after @ sign.T, weights=sign) for term, sign in zip(terms, signs, strict=True)]


def _classify(classifier: BaseEstimator, terms: list[Term]) -> list[Term]:
    if isinstance(classifier, BernoulliNB) and classifier.binarize is not None:
        terms = _revalued(Binarizer(threshold=classifier.binarize), terms)
    coefficients = _coefficients(classifier)
    if len(coefficients) == 1:  # two classes share one row
        coefficients = np.vstack([-coefficients / 2, coefficients / 2])
    return [replace(term, weights=term.weights @ coefficients.T) for term in terms]


def _coefficients(classifier: BaseEstimator) -> np.ndarray:
    """Classes × inputs."""
    if _is(classifier, OneVsRestClassifier) and not isinstance(classifier.estimator, BAYES):
        return np.vstack([_coefficients(part) for part in classifier.estimators_])
    is_kernel_machine = isinstance(classifier, SVC) and (classifier.kernel != "linear" or len(classifier.classes_) > 2)
    if not _is(classifier, *LOG_LINEAR, *MARGINS) or is_kernel_machine:
        raise NotLinear
    if isinstance(classifier, BernoulliNB):  # it also counts a feature's absence
        return classifier.feature_log_prob_ - np.log1p(-np.exp(classifier.feature_log_prob_))
    if isinstance(classifier, BAYES):
        return classifier.feature_log_prob_
    return classifier.coef_.toarray() if sparse.issparse(classifier.coef_) else np.atleast_2d(classifier.coef_)


def _unit(classifier: BaseEstimator) -> str:
    """Its sums are "log-odds" if their softmax is its `predict_proba`, and otherwise its decision function."""
    has_two = len(classifier.classes_) == 2
    if has_two and isinstance(classifier, OneVsRestClassifier):
        return _unit(classifier.estimators_[0])
    if getattr(classifier, "loss", "") == "log_loss" or getattr(classifier, "solver", "") == "liblinear":
        return "log-odds" if has_two else "margin"  # with more, each class is fitted against the rest
    return "log-odds" if isinstance(classifier, LOG_LINEAR) else "margin"

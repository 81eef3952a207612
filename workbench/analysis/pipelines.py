"""The terms of a linear model: a method gives its own, and a scikit-learn pipeline is followed step by step.

After each step of a pipeline, that step's output is the sum of `term.values @ term.weights`. A vectoriser starts this
with the identity as its weights, each later step multiplies them by its own matrix, and the classifier's coefficients
come last. Constants are left out. Nothing here is trusted: `contributions` checks the sums against the model's scores.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import Binarizer, Normalizer

from workbench.aliases import Classifier, Matrix
from workbench.features.ngrams import ngrams
from workbench.methods import estimators
from workbench.methods.base import Method
from workbench.methods.baselines import NoDA
from workbench.methods.linear import Term


class NotLinear(Exception):
    """A part of the model is not linear in the n-grams, or not known to be."""


def linear_terms(model: Classifier, texts: list[str]) -> list[Term]:
    """The terms of a fitted model's scores for these texts. Raises `NotLinear` if it has none."""
    *transformers, classifier = steps_of(model)
    if not isinstance(classifier, Method) and not hasattr(classifier, "linear_terms"):
        return _classify(classifier, _read_steps(transformers, texts))
    for step in transformers:
        texts = _rewritten(step, texts)
    terms = _method_terms(classifier, texts)
    if terms is None:
        raise NotLinear
    return terms


def _method_terms(method: BaseEstimator, texts: list[str]) -> list[Term] | None:
    if hasattr(method, "linear_terms"):
        return method.linear_terms(texts)
    if isinstance(method, NoDA):  # and tf-idf
        return [Term(method.features_, method.transform(texts), method.coef_)]
    encoder = encoder_of(method)
    if encoder is None:
        return None
    # The scores are x·w + h̃·v, and h̃ = x·encoder. So an n-gram's weight is its w, plus its encoder row times v.
    w, v = np.split(method.coef_, [len(method.features_)])
    counts = ngrams(texts, method.tokenizer)
    return [
        Term(method.features_, counts.binary(method.features_), w),
        Term(method.non_pivots_, counts.binary(method.non_pivots_), encoder @ v, adapted=True),
    ]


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


def part_with_pivots(model: BaseEstimator) -> BaseEstimator | None:
    """The fitted model itself, or the first step or branch of it, that has `pivots_`."""
    for step in steps_of(model):
        if hasattr(step, "pivots_"):
            return step
        branches = step.transformer_list if isinstance(step, FeatureUnion) else []
        for _, branch in branches:
            part = part_with_pivots(branch)
            if part is not None:
                return part
    return None


def encoder_of(method: BaseEstimator) -> np.ndarray | None:
    """Non-pivots × dimensions, for a method whose representation is the sum of such rows: AE-SCL(-SR) and SCL-MI."""
    if getattr(method, "representation", None) == "h_tilde":
        return method.weights_["encoder"]
    return getattr(method, "projection_", None)


# Steps that read texts


def _read(step: BaseEstimator, texts: list[str]) -> list[Term] | None:
    """The terms of a step that turns texts into vectors. None for any other step."""
    if isinstance(step, CountVectorizer):
        names = step.get_feature_names_out().tolist()
        values = sparse.csr_array(step.transform(texts), dtype=float)
        identity = sparse.eye_array(len(names), format="csr")
        return [Term(names, values, identity, characters=step.analyzer in ("char", "char_wb"))]
    if isinstance(step, FeatureUnion):
        return _read_union(step, texts)
    encoder = encoder_of(step)
    if encoder is not None:
        values = ngrams(texts, step.tokenizer).binary(step.non_pivots_)
        return [Term(step.non_pivots_, values, encoder, adapted=True)]
    if isinstance(step, NoDA):  # it passes on its input
        return [Term(step.features_, step.transform(texts), sparse.eye_array(len(step.features_), format="csr"))]
    return None


def _rewritten(step: BaseEstimator, texts: list[str]) -> list[str]:
    """The output of a step that only cleans texts."""
    if not all(isinstance(text, str) for text in step.transform(texts[:1])):
        raise NotLinear
    return list(step.transform(texts))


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
        matrix = _matrix_of(step, width=terms[0].weights.shape[1])
        if matrix is not None:
            is_projection = not sparse.issparse(matrix)
            terms = [replace(t, weights=t.weights @ matrix, adapted=t.adapted or is_projection) for t in terms]
        elif isinstance(step, Normalizer):
            terms = _normalised(step, terms)
        else:
            terms = _revalued(step, terms)
    return terms


def _matrix_of(step: BaseEstimator, width: int) -> Matrix | None:
    """Inputs × outputs, for a step that selects, scales or projects columns."""
    if isinstance(step, SelectorMixin):
        return sparse.eye_array(width, format="csr")[:, step.get_support(indices=True)]
    if hasattr(step, "components_"):
        components = step.components_.toarray() if sparse.issparse(step.components_) else step.components_
        spread = np.sqrt(step.explained_variance_) if getattr(step, "whiten", False) is True else 1
        return components.T / spread
    if hasattr(step, "scale_"):
        scale = np.ones(width) if step.scale_ is None else step.scale_
        multiplies = hasattr(step, "min_")  # MinMaxScaler; the other scalers divide
        return sparse.diags_array(scale if multiplies else 1 / scale, format="csr")
    return None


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
    """For a step such as TfidfTransformer, which gives a new value to each n-gram that a text has."""
    if any(term.adapted for term in terms):  # then the columns are no longer n-grams
        raise NotLinear
    before = _output(terms)
    after = sparse.csr_array(step.transform(sparse.csr_matrix(before)), dtype=float)
    if after.shape != before.shape or after.count_nonzero() != after.multiply(before).count_nonzero():
        raise NotLinear
    signs = [sparse.csr_array(term.weights).sign() for term in terms]
    return [replace(term, values=after @ sign.T, weights=sign) for term, sign in zip(terms, signs, strict=True)]


def _classify(classifier: BaseEstimator, terms: list[Term]) -> list[Term]:
    if isinstance(classifier, BernoulliNB) and classifier.binarize is not None:
        terms = _revalued(Binarizer(threshold=classifier.binarize), terms)
    coefficients = _coefficients(classifier)
    if len(coefficients) == 1:  # two classes share one row
        coefficients = np.vstack([-coefficients / 2, coefficients / 2])
    if coefficients.shape != (len(classifier.classes_), terms[0].weights.shape[1]):
        raise NotLinear
    return [replace(term, weights=term.weights @ coefficients.T) for term in terms]


def _coefficients(classifier: BaseEstimator) -> np.ndarray:
    """Classes × inputs."""
    if isinstance(classifier, OneVsRestClassifier):
        return np.vstack([_coefficients(part) for part in classifier.estimators_])
    if isinstance(classifier, BernoulliNB):  # it also counts a feature's absence
        return classifier.feature_log_prob_ - np.log1p(-np.exp(classifier.feature_log_prob_))
    if hasattr(classifier, "feature_log_prob_"):
        return classifier.feature_log_prob_
    if not hasattr(classifier, "coef_"):
        raise NotLinear
    return classifier.coef_.toarray() if sparse.issparse(classifier.coef_) else np.asarray(classifier.coef_)

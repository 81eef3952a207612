"""AE-SCL on books → kitchen, from raw text to accuracy, beside the paper's recipe taken literally."""

import numpy as np
from measure import cold

import workbench as wb


def ours(texts: list[str], labels: list[str], source: list[str], target: wb.Domain) -> float:
    return wb.AESCL().fit(texts, labels, source, target.unlabeled).score(target.texts, target.labels)


def literal(texts: list[str], labels: list[str], source: list[str], target: wb.Domain) -> float:
    """Dense matrices, one document a step, SGD with momentum, until the validation loss first rises."""
    import torch
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import mutual_info_classif
    from sklearn.linear_model import LogisticRegression

    def vectorizer(**options: object) -> CountVectorizer:
        return CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", binary=True, dtype=np.float32, **options)

    def dense(documents: list[str], names: list[str]) -> torch.Tensor:
        return torch.from_numpy(vectorizer(vocabulary=names).transform(documents).toarray())

    in_source, in_target = (set(vectorizer(min_df=10).fit(pool).vocabulary_) for pool in (source, target.unlabeled))
    shared = sorted(in_source & in_target)
    information = mutual_info_classif(dense(texts, shared).numpy().astype(int), labels, discrete_features=True)
    pivots = [shared[i] for i in np.argsort(-information)[:100]]
    others = sorted((in_source | in_target) - set(pivots))
    inputs, wanted = dense(source + target.unlabeled, others), dense(source + target.unlabeled, pivots)

    torch.manual_seed(0)
    held = torch.rand(len(inputs)) < 0.2
    network = torch.nn.Sequential(torch.nn.Linear(len(others), 100), torch.nn.Sigmoid(), torch.nn.Linear(100, 100))
    optimizer = torch.optim.SGD(network.parameters(), lr=0.1, momentum=0.9, weight_decay=1e-5)
    loss, best, rows = torch.nn.BCEWithLogitsLoss(), np.inf, (~held).nonzero()[:, 0]
    while True:
        for row in rows[torch.randperm(len(rows))]:
            optimizer.zero_grad()
            loss(network(inputs[row]), wanted[row]).backward()
            optimizer.step()
        with torch.no_grad():
            validation = loss(network(inputs[held]), wanted[held]).item()
        print(f"literal: validation loss {validation:.4f}", flush=True)
        if validation >= best:
            break
        best, encoder = validation, network[0].weight.detach().clone()

    original = sorted(vectorizer(min_df=5).fit(texts).vocabulary_)

    def features(documents: list[str]) -> np.ndarray:
        return torch.cat([dense(documents, original), dense(documents, others) @ encoder.T], dim=1).numpy()

    classifier = LogisticRegression(C=0.1, max_iter=1000).fit(features(texts), labels)
    return classifier.score(features(target.texts), target.labels)


if __name__ == "__main__":
    pair = wb.Pair("books", "kitchen")
    arguments = (*pair.training, pair.source.unlabeled, pair.target)
    print("workbench:", fast := cold(ours, *arguments), flush=True)
    print("literal:", slow := cold(literal, *arguments))
    print(
        f"{slow['seconds'] / fast['seconds']:.0f} times faster, {fast['peak GB'] / slow['peak GB']:.2f} of the memory"
    )

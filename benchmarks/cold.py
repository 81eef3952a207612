"""The jobs of `waits.py` that start from nothing: first results, cold fits, large inputs and whole notebooks."""

import itertools
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import workbench as wb

Wait = dict[str, object]
UNIT = "CountVectorizer"
N_CLASSES = 77
NOTEBOOKS = Path(wb.__file__).parent.parent / "notebooks"


def _processor_seconds() -> float:
    return sum(os.times()[:4])  # with those of finished child processes


def timed(name: str, work: Callable[[], object]) -> Wait:
    started = _processor_seconds()
    work()
    return {"wait": name, "seconds": _processor_seconds() - started}


def with_peak(wait: Wait) -> Wait:
    """With the most memory that the process has used so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return wait | {"GB": peak / (1e9 if sys.platform == "darwin" else 1e6)}


def unit(pair: "wb.Pair | None" = None) -> Wait:
    """The time that scikit-learn takes to count a pair's n-grams, by default those of books → kitchen."""
    from sklearn.feature_extraction.text import CountVectorizer

    pair = pair or wb.Pair("books", "kitchen")
    texts = pair.training[0] + pair.source.unlabeled + pair.target.unlabeled
    return timed(UNIT, partial(CountVectorizer(ngram_range=(1, 2), binary=True, min_df=10).fit_transform, texts))


def enlarged(name: str, times: int) -> "wb.Domain":
    """Each new text of the pool is the first half of one of its texts, and the second half of another."""
    domain = wb.load_domain(name)
    pool = domain.unlabeled
    halves = np.random.default_rng(0).choice(len(pool), ((times - 1) * (len(pool) + len(domain.texts)), 2))
    new = [pool[a][: len(pool[a]) // 2] + pool[b][len(pool[b]) // 2 :] for a, b in halves]
    return replace(domain, unlabeled=pool + new)


def first_result() -> Iterator[Wait]:
    """From the start of a kernel to the first accuracy of an adapted model in notebook 00."""
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(next(NOTEBOOKS.glob("00*")), as_version=4)
    last = next(n for n, cell in enumerate(notebook.cells) if 'accuracies("no-da", "tfidf"' in cell.source)
    notebook.cells[last + 1 :] = [nbformat.v4.new_code_cell("import time; print(time.process_time())")]
    NotebookClient(notebook, timeout=None).execute()
    yield {"wait": "Run All, to the first adapted result", "seconds": float(notebook.cells[-1].outputs[0].text)}
    yield unit()


def first_fit() -> Iterator[Wait]:
    """The same without a notebook, for the model that notebook 00 opens with."""
    code = "import workbench as wb; wb.Pair('books', 'kitchen').accuracies({!r})"
    method = "pivot-profiles" if "pivot-profiles" in wb.METHODS else "ae-scl-sr"
    command = [sys.executable, "-c", code.format(method)]
    yield timed("From starting Python to an adapted accuracy", partial(subprocess.run, command, check=True))
    yield unit()


def first_map() -> Iterator[Wait]:
    """In a kernel, with the models fitted and UMAP not yet compiled. Compiling in another process is no wait."""
    import nbformat
    from nbclient import NotebookClient

    sources = [
        "import time, workbench as wb\npair = wb.Pair('books', 'kitchen')\npair.accuracies('no-da', 'ae-scl-sr')",
        "explorer = wb.widgets.UmapExplorer\nstarted = time.process_time()\nexplorer(pair)",
        "print(time.process_time() - started)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=None).execute()
    yield {"wait": "The first map after an install", "seconds": float(notebook.cells[-1].outputs[0].text)}
    yield unit()


def fit(method: str) -> Iterator[Wait]:
    """With the libraries imported and compiled."""
    pair = wb.Pair("books", "kitchen")
    novels, gadgets = wb.synthetic_pair()
    wb.METHODS[method]().fit(novels.texts, novels.labels, novels, gadgets)
    model = wb.METHODS[method]()
    data = (*pair.training, pair.source.unlabeled, pair.target.unlabeled)
    yield with_peak(timed(f"A cold fit of {method}", partial(model.fit, *data)))
    yield timed(f"{method} with another C", partial(model.set_params(C=2 * model.C).fit, *data))
    yield unit(pair)


def atlas(times: int) -> Iterator[Wait]:
    """With the models fitted and UMAP loaded. With more texts, the models are still those of the usual pair."""
    from workbench.analysis.projection import Settings, project
    from workbench.widgets.maps import Atlas

    pair = wb.Pair("books", "kitchen")
    models = pair.models.get_all(["no-da", "ae-scl-sr"])
    pair = wb.Pair(enlarged("books", times), enlarged("kitchen", times))
    project(np.random.default_rng().normal(size=(50, 5)))
    yield with_peak(timed("Both layouts of all texts", partial(wb.text_map, pair, models[1], None, before=models[0])))
    view = Atlas()
    yield timed("Atlas: opening it on those", partial(view.show, pair, models, Settings(None)))
    yield timed("Atlas: a lasso around half", partial(view.choose, np.flatnonzero(view.table.x > 0).tolist()))
    yield timed("Atlas: a search", partial(view.search, "waste"))
    for by in ("class", "change", "length", "hidden unit 3"):
        yield timed(f"Atlas: colour by {by}", partial(setattr, view, "by", by))
    yield timed("Atlas: a click, with its explanation", partial(view.choose, [5]))
    if times == 1:
        words = wb.widgets.word_explorer(wb.Pair("books", "kitchen")).map
        yield timed("Word map: a click", partial(words.name, 40))
        yield timed("Word map: another colour", partial(setattr, words, "by", "leans"))
    yield unit(pair)


def _many_classes(name: str, size: int, length: int = 70) -> tuple[list[str], list[str]]:
    """Reviews, which are dealt to the classes and given a word of their class."""
    reviews = list(itertools.islice(itertools.cycle(wb.load_domain(name).unlabeled), size))
    labels = [f"topic{row % N_CLASSES}" for row in range(size)]
    return [f"{reviews[row][:length]} n{row} {labels[row]}" for row in range(size)], labels


def many_classes() -> Iterator[Wait]:
    """The encoder hashes the words, so that only the training is timed."""
    from sklearn.feature_extraction.text import HashingVectorizer

    def encoder(texts: list[str]) -> np.ndarray:
        return HashingVectorizer(n_features=384).transform(texts).toarray()

    texts, labels = _many_classes("books", 3000)
    pool, hidden = _many_classes("kitchen", 3000)
    model = wb.CoTraining(model=encoder)
    yield timed("Co-training with 77 classes", partial(model.fit, texts, labels, target_unlabeled=pool))
    loop = wb.LabelLoop(wb.Domain("source", texts, labels), wb.Domain("target", [], [], pool), encoder=None)
    loop.next(10)

    def one_round() -> None:
        loop.label({row: hidden[row] for row in loop.next(10).index})
        loop.next(10)

    yield timed("A round of the label loop with 77 classes", one_round)
    yield unit()


def explaining() -> Iterator[Wait]:
    source = wb.Domain("source", *_many_classes("books", 3000, 600))
    texts, labels = _many_classes("kitchen", 20_000, 600)
    pair = wb.Pair(source, wb.Domain("target", texts[:200], labels[:200]))
    pair.model("no-da")
    yield with_peak(timed("explain, with 77 classes and 20,000 texts", partial(wb.explain, pair, "no-da", texts)))
    yield unit()


def deletion() -> Iterator[Wait]:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline

    pair = wb.Pair("books", "kitchen")
    pair.add("forest", make_pipeline(CountVectorizer(), RandomForestClassifier(20, random_state=0)))
    words = " ".join(pair.target.unlabeled[:3000]).split()
    texts = [" ".join(words[start : start + 20_000]) for start in range(0, 140_000, 20_000)]
    yield with_peak(timed("Deletion on seven texts of 20,000 words", partial(wb.explain, pair, "forest", texts)))
    yield unit(pair)


def commands() -> Iterator[Wait]:
    """Each in a new process, as a user runs it."""
    import pandas as pd

    def command(line: str) -> Wait:
        start = [sys.executable, "-c", "from workbench.cli import main; main()"]
        return timed(
            f"workbench {line}", partial(subprocess.run, start + line.split(), capture_output=True, check=True)
        )

    pair = wb.Pair("books", "kitchen")
    pd.DataFrame({"text": pair.target.unlabeled[:10_000]}).to_csv("10000.csv", index=False)
    yield unit(pair)
    yield command("--help")
    yield command("report standard --stored")
    yield command("figures --only 07")
    yield command("course solve --out solved")
    yield command("run --preset defaults --methods tfidf --pairs books:kitchen --folds 0 --workers 1")
    for method in ("char-ngrams", "self-training"):
        yield command(f"adapt books kitchen --method {method} --save {method} --out adapted.csv")
        yield command(f"predict {method} 10000.csv --out predicted.csv")
        model = wb.load(method)
        yield timed(f"{method} predicts 10,000 reviews", partial(model.predict, pair.source.unlabeled[:10_000]))


def notebooks() -> Iterator[Wait]:
    """Each with an empty cache, and UMAP compiled."""
    import nbformat
    from nbclient import NotebookClient

    wb.text_map(wb.Pair(*wb.synthetic_pair()), "no-da")
    for path in sorted(NOTEBOOKS.glob("0[0-6]*.ipynb")):
        with tempfile.TemporaryDirectory() as home:
            started = time.perf_counter()
            client = NotebookClient(nbformat.read(path, as_version=4), timeout=None)
            client.execute(env=os.environ | {"WORKBENCH_HOME": home})
            yield {"wait": f"Run All of notebook {path.name[:2]}", "seconds": time.perf_counter() - started}
    yield unit()


def browser() -> Iterator[Wait]:
    """From a click in Chromium to the redrawn editor, the median of ten."""
    from scripts.lab_page import IS_IDLE, after_run_all, of_cells

    until_redrawn = """button => new Promise(done => {
        const started = performance.now();
        const finish = () => requestAnimationFrame(() => done((performance.now() - started) / 1000));
        new MutationObserver(finish).observe(button.closest(".wb-pivots"), { attributeFilter: ["data-view"] });
        button.click();
    })"""
    with after_run_all(of_cells("import workbench as wb", "wb.widgets.pivot_editor(wb.widgets.pair_picker())")) as page:
        for label in ("Strike out", "Show"):
            seconds = []
            for place in range(10):
                seconds.append(page.locator(".wb-pivots").get_by_label(label).nth(place).evaluate(until_redrawn))
                page.wait_for_function(IS_IDLE)
            yield {"wait": f"Pivot editor: {label.lower()} a pivot", "seconds": statistics.median(seconds)}
    yield unit()


JOBS: dict[str, Callable[[], Iterator[Wait]]] = {
    **{job.__name__: job for job in (first_result, first_fit, first_map, many_classes, explaining, deletion, commands)},
    **{f"fit:{method}": partial(fit, method) for method in ("pivot-profiles", "ae-scl", "ae-scl-sr", "self-training")},
    **{f"atlas:{times}": partial(atlas, times) for times in (1, 10)},
    "notebooks": notebooks,
    "browser": browser,
}

"""The core stands alone."""

import subprocess
import sys

RINGS = ["reading", "advice", "labelling", "export", "experiments", "results", "studies", "widgets", "course", "cli"]
SCRIPT = f"""
import sys
sys.modules.update(dict.fromkeys([f"workbench.{{ring}}" for ring in {RINGS}] + ["ipywidgets", "anywidget"]))
import workbench as wb
from workbench.analysis import cosine

pair = wb.Pair("synthetic/novels", "synthetic/gadgets")
model = pair.model(wb.AESCLSR(n_pivots=12, dim=16))
charts = [
    wb.figures.pivots(wb.pivot_table(pair, model), pair),
    wb.figures.class_gains(wb.class_gains(pair, model, "no-da"), pair),
    wb.figures.rank_differences(cosine.histogram(wb.cosine_pairs(pair, "no-da", model)), pair),
    wb.figures.umap(wb.text_map(pair, model, points=40, layout="pca")),
    wb.explain_gain(pair, model, "no-da").chart,
]
print(sum(bool(chart.to_dict()["datasets"]) for chart in charts))
"""


def test_the_core_fits_and_draws_with_the_rings_made_unimportable():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout.strip() == "5", done.stderr


def test_the_first_notebooks_opening_imports_no_network_library():
    code = """
import sys, workbench as wb
pair = wb.Pair("synthetic/novels", "synthetic/gadgets")
wb.widgets.pair_picker, wb.widgets.examples, wb.widgets.show, wb.course.read_accuracies
wb.figures.lexicon(wb.lexicon(pair, "pivot-profiles"))
print(*{"torch", "gensim", "numba"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"

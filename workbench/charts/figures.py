"""The figures of the series, as `wb.figures`. Each takes the data frame that an analysis or a study returns."""

from workbench.charts.basic import bars as bars
from workbench.charts.basic import dots as dots
from workbench.charts.basic import lines as lines
from workbench.charts.benchmark import against_published as against_published
from workbench.charts.benchmark import decoder_leads as decoder_leads
from workbench.charts.benchmark import gain_curve as gain_curve
from workbench.charts.benchmark import gain_matrix as gain_matrix
from workbench.charts.cosine import rank_differences as rank_differences
from workbench.charts.gains import class_gains as class_gains
from workbench.charts.gains import word_effects as word_effects
from workbench.charts.label_shift import error_floor as error_floor
from workbench.charts.label_shift import label_shift as label_shift
from workbench.charts.maps import umap as umap
from workbench.charts.scores import accuracies as accuracies
from workbench.charts.scores import accuracy_against_time as accuracy_against_time
from workbench.charts.scores import headline as headline
from workbench.charts.scores import training as training
from workbench.charts.self_training import estimates as estimates
from workbench.charts.self_training import rounds as rounds
from workbench.charts.self_training import target_labels as target_labels
from workbench.charts.thesis import paired_differences as paired_differences
from workbench.charts.thesis import pool_gains as pool_gains
from workbench.charts.word_bars import pivots as pivots
from workbench.charts.word_bars import polar_words as polar_words
from workbench.charts.word_bars import predictors as predictors

"""Folds, tuning, presets, the run store and the runner."""

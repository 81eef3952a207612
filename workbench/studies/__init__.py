"""The papers' tables, and ours, from the scores of runs."""

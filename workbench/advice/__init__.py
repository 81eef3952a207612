"""Choosing a model for a target that has no labels."""

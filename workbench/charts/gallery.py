"""Moved to `workbench.studies.gallery`."""

from workbench.studies.gallery import EXAMPLE, LIVE, from_models, from_stored_scores

__all__ = ["EXAMPLE", "LIVE", "from_models", "from_stored_scores"]

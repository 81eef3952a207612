"""Released notebooks import these from here."""

from workbench.results import published, stored

__all__ = ["published", "stored"]

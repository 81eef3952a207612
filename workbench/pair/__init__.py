"""Two domains, and the named models that are fitted on them."""

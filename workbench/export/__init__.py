"""Charts and tables as files, at a venue's size."""

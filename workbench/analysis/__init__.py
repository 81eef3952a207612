"""Arrays and models in, data frames out."""

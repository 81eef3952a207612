"""The user's files in, and predictions joined back onto them."""

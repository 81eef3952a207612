"""Where things are kept, how they are written, and when a stored result may be used again."""

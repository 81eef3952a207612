"""The label loop, its book of labels, and the audit."""

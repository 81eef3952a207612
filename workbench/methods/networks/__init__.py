"""The PyTorch side of the methods, imported only when one of them is fitted or used."""

"""Augment training pairs with the forms that real input takes."""

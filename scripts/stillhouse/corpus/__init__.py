"""From sources to clean training text."""

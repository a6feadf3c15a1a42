"""The commands. Each module has a function `add_parsers`, and imports little until it runs."""

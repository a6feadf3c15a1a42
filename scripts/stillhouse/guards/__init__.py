"""Check that a translation keeps numbers, placeholders, tags and terms, and repair it if not."""

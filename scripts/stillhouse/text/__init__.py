"""Lines, languages and sentences: what every stage knows about text."""

"""Write a config to start from, with the public corpora that have a language pair."""

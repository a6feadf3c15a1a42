"""Turn web sites into sentence pairs: fetch, extract, match pages and align."""

"""From web sites to pairs: fetch, extract, match pages, align."""

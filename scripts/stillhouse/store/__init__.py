"""The cache of job results, filed by content."""

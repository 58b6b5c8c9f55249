"""Readers, search engines, vectors and the index folder. Internal: use `askalike`."""

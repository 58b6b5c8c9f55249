"""The limits on a request. The Python API has its own on the length of each text."""

REQUEST_BYTES = 4_000_000
HITS = 100
TAGS = 1000
DOCUMENTS = 1000
SWEPT_QUESTIONS = 200
CONNECTIONS = 1000

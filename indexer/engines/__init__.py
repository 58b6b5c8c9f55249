"""BM25 on an Elasticsearch or OpenSearch server. Without one, it comes from the corpus."""

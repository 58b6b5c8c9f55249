"""BM25 search engines: embedded tantivy, or an Elasticsearch or OpenSearch server."""

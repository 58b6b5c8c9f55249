"""Embeddings of questions, and the FAISS indices over them."""

"""Scoring rankings against gold relevance."""

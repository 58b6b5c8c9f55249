"""The published models that score pairs of questions."""

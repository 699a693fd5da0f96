"""Marks to a detector; features to scores; scores to moments."""

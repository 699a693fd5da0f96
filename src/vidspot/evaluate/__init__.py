"""Measures of how well finds match the truth."""

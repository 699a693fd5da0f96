"""Segments, residuals and embeddings for few-example event detection (Koelma and Snoek's MediaMill system)."""

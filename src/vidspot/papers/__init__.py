"""The published methods, behind the same interface as the default, on the same index and picking."""

"""Actions and states: moments with a start and an end."""

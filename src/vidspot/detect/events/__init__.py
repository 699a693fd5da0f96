"""Events: which whole videos show it, and where."""

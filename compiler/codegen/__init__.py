"""From a `Program` to a Python module that draws examples."""

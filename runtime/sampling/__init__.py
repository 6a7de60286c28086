"""Draws examples from a program. It depends on no model."""

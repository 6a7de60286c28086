"""Rewriting the text that `std.neural` marks, with a local language model."""

"""Encoders: from the words of a text to a state for each, and one for the whole."""

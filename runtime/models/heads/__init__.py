"""Heads: from an encoder's states to the probability of a target, and to predictions."""

"""Exact inference on the context-free part of a grammar. Only `autograd` imports torch."""

"""Inference on the part of a grammar that is context-free once its seeds are drawn.

Only `autograd` imports torch.
"""

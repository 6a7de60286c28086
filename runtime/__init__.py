"""Sampling and data, which never import torch, and learning, which does."""

"""Sampling and data, which never import torch, and models, tuning and training, which do."""

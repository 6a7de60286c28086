"""A trained model as ONNX. Only `graphs` and `writing` import torch."""

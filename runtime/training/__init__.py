"""The model's side of learning. `arm.py` trains one model, and `loop.py` is Algorithm 1."""

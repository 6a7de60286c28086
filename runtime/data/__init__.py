"""Real data in, generated data out. Nothing here imports torch."""

"""From a network's scores to predictions with confidences. Nothing here imports torch."""

"""Turning a model's predictions for unlabelled text into rules. Nothing here trains a model."""

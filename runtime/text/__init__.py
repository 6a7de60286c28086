"""Text as words, numbers and pieces. Nothing here imports torch or transformers."""

"""The generator's side of learning: its parameters, and what moves them."""

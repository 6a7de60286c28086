"""Training a model on real and generated examples while the generator learns."""

"""What emitted code calls, and the namespace that it runs in."""

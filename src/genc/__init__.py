"""Text simulators that tune themselves."""

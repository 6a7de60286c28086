"""From a `Grammar` and its data to a `Program`: sites, seeds and written weights."""

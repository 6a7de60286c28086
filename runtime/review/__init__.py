"""A review of a spec: its errors on held-out labelled examples, their causes, and what to do."""

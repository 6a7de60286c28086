"""Running a spec's experiment: every arm, repeat and sweep point, and the report on them."""

"""Adding rules and alternatives to a spec."""

"""From syntax trees to a `Grammar`: names are resolved, rules are lowered and checked."""

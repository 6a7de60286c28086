"""The experiment blocks of a spec, as typed plans."""

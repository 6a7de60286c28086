"""Drafts a spec from labelled examples."""

"""Spec text: its grammar, syntax tree, diagnostics, formatter and importers."""

"""A short account of the language, for a coding assistant or a language model to write from."""

from importlib.resources import files


def language_card() -> str:
    """The card, as Markdown."""
    return (files(__package__) / "card.md").read_text("utf-8")

"""A review as plain data. `report.json` holds it, so a new field needs a default."""

from typing import Literal

from msgspec import Struct

from genc.compiler.example import Example

Cause = Literal["says otherwise", "wrong label", "cannot say", "model failed"]
Kind = Literal["label", "slot"]

NOTHING = ""
"""In place of a label or a slot: no label, or outside every span."""


class Place(Struct, frozen=True):
    file: str
    line: int


class Error(Struct):
    key: int
    gold: Example
    predicted: Example | None
    """None where the model only gives answers a probability."""
    loss: float
    cause: Cause
    reason: str
    edit: list[Place]
    """The lines to edit, the likeliest first."""
    row: Place | None = None
    """Where the example is, if it comes from a file."""
    model_was_right: bool = False
    """If so, only the grammar errs, and `predicted` is what the grammar says."""


class Score(Struct):
    """How often a label or a slot is there, is predicted, and is both."""

    kind: Kind
    name: str
    gold: int
    predicted: int
    right: int

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.gold + self.predicted)

    @property
    def errors(self) -> int:
        return self.gold + self.predicted - 2 * self.right


class Confusion(Struct):
    kind: Kind
    gold: str
    predicted: str
    count: int


class MissingPhrase(Struct):
    phrase: str
    count: int
    """Of the unlabelled texts that have it."""
    example: str
    guess: str = NOTHING
    """The slot or the label that the model mostly gives it."""
    edit: Place | None = None


class Review(Struct, kw_only=True):
    model: str
    """What made the held-out predictions, in words."""
    metric: str
    score: float | None
    """None where the model only gives answers a probability."""
    keys: list[int]
    """A digest of each labelled example, answer included."""
    losses: list[float]
    scores: list[Score] = []
    confusions: list[Confusion] = []
    errors: list[Error] = []
    unlabelled: int = 0
    phrases: list[MissingPhrase] = []
    to_label: list[str] = []

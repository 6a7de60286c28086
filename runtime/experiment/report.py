"""What an experiment found. `report.json` is a `Report`, field for field.

Stored reports must stay readable: a new field needs a default, and no field changes its meaning.
"""

from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import UNSET, DecodeError, Struct, UnsetType, json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.runtime.experiment.intervals import Estimate, Verdict, estimate
from genc.runtime.files import read_bytes
from genc.runtime.review.records import Review

FORMAT = 1
REPORT = "report.json"


class Curve(Struct):
    """One learning curve. `dev` is None at the steps that also train on dev."""

    steps: list[int]
    loss: list[float | None]
    dev: list[float | None]
    real: list[float]
    """The share of real examples in a batch, which a tuning rule may learn."""


class Arm(Struct):
    """Every list has an entry per repeat. Those about test are empty if there is no test set."""

    test: list[float]
    dev: list[float]
    seconds: list[float]
    test_loss: list[float | None] = []
    metrics: dict[str, list[float]] = {}
    """Each of the task's metrics, on test."""
    leaked: list[int] = []
    """How many generated examples with the text of a test example were trained on."""
    withheld: list[int] = []
    """How many were not trained on, as they had the text of a dev or a test example."""
    curves: list[Curve] = []
    gave_up: list[bool] = []
    """Whether tuning dropped the generator, as real examples alone did better."""
    steered: bool = False
    """Whether dev also steered this arm's tuning, so that its dev scores flatter it."""

    @property
    def scores(self) -> list[float]:
        return self.test or self.dev

    @property
    def score(self) -> Estimate:
        return estimate(self.scores)

    @property
    def loss(self) -> Estimate | None:
        """None without a test set, or where JSON could not hold an infinite loss."""
        losses = [loss for loss in self.test_loss if loss is not None]
        return estimate(losses) if losses and losses == self.test_loss else None


class Option(Struct):
    """One way that a choice can go, with its share of the choice's weight."""

    site: str
    file: str
    line: int
    text: str
    written: float
    learnt: float
    evidence: float | None = None
    """log((helped + 1) / (misled + 1)) over held-out real examples; in 0.1, standard errors."""
    history: list[float] = []
    """Its share at each step of the first repeat's curve, if it is among those that moved most."""
    verdict: Literal["helped", "hurt"] | UnsetType | None = UNSET
    example: Example | None = None
    """With a verdict: one that the option made."""
    witness: Example | None = None
    """The real example which that one helps or misleads most."""

    def __post_init__(self) -> None:
        if self.verdict is UNSET:  # Release 0.1 stored none, and went by two standard errors.
            evidence = self.evidence or 0
            self.verdict = "helped" if evidence >= 2 else "hurt" if evidence <= -2 else None

    @property
    def moved(self) -> float:
        return abs(self.learnt - self.written)


class Coordinate(Struct):
    """One number of a Gaussian seed, with its mean and standard deviation."""

    name: str
    written: tuple[float, float]
    learnt: tuple[float, float]


class SeedStep(Struct):
    """What is generated with a coordinate some standard deviations from its mean."""

    sds: float
    value: float
    samples: list[str]


class SeedOption(Struct):
    option: str
    file: str
    line: int
    probabilities: list[float | None]
    """One for each step."""


class SeedEffect(Struct):
    """What one coordinate of a seed does to the text, after tuning."""

    name: str
    steps: list[SeedStep]
    options: list[SeedOption]


class Tuning(Struct):
    """What one arm did to the generator.

    Options hold means over the repeats. Seeds and samples are those of the first.
    """

    arm: str
    options: list[Option]
    seeds: list[Coordinate]
    before: list[Example]
    after: list[Example]
    settings: dict[str, Any] = {}
    """The entries of `train` that it chose."""
    effects: list[SeedEffect] = []


class Mistake(Struct):
    gold: Example
    predicted: Example


class Report(Struct, kw_only=True):
    """A sweep has no `arms` of its own, but a report for each of its `points`."""

    format: int
    metric: str
    scored_on: Literal["test", "dev"] = "test"
    spec: str = ""
    overrides: list[str] = []
    settings: dict[str, str] = {}
    """The swept entries, if this is a point of a sweep."""
    folder: str = ""
    examples: dict[str, int] = {}
    model: str = ""
    """What was trained, in words."""
    notes: list[str] = []
    """What was found in the data that bears on the scores."""
    verdicts: list[Verdict] = []
    chosen: str | None = None
    """The arm whose first repeat gave `model/` and the mistakes."""
    arms: dict[str, Arm]
    tuning: Tuning | None = None
    mistakes: list[Mistake] = []
    """On test."""
    dev_mistakes: list[Mistake] = []
    review: Review | None = None
    """Of the spec as written, on the first repeat's labelled examples."""
    points: "list[Report]" = []

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """The report of a finished run."""
        path = Path(folder, REPORT)
        data = read_bytes(path)
        try:
            if json.decode(data, type=_Stamp).format > FORMAT:
                message = f"`{folder}` was written by a later release of genc"
                raise error("newer-run", message, fix="upgrade genc")
            report = json.decode(data, type=cls)
        except DecodeError as problem:
            raise error("bad-run", f"`{path}` is not a report of genc's: {problem}") from None
        report.folder = str(folder)
        for point in report.points:
            point.folder = str(Path(folder, point.folder))
        return report

    def __repr__(self) -> str:
        from genc.runtime.experiment.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from genc.runtime.experiment.page import notebook_cell

        return notebook_cell(self)


class _Stamp(Struct):
    format: int

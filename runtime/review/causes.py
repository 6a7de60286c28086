"""Why a labelled example was got wrong, and which line to edit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from genc.compiler.example import Example, Traced
from genc.compiler.support.values import brief
from genc.runtime.inference.agreement import Agreement
from genc.runtime.inference.replaying import Readings, if_mostly_wrong
from genc.runtime.review.lines import Answer, Lines, words_by_answer
from genc.runtime.review.records import NOTHING, Cause, Place
from genc.runtime.review.scoring import Difference, differences
from genc.runtime.review.wording import LONGEST, Concordance, as_written
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.words import split
from genc.runtime.tuning.decisions import lower_words, slots_of

_SURE_OF_LABEL, _SURE_OF_SPAN = 0.75, 0.7
_MOSTLY = 0.6
_FEWEST_MADE, _FEWEST_REAL = 3, 2
_MOST_CLUES, _MOST_USES = 100, 500
_WORDS_SHOWN = 4


class Diagnosis(NamedTuple):
    cause: Cause
    reason: str
    edit: list[Place]


class Case(NamedTuple):
    """A labelled example, with the held-out predictions where the model gives any."""

    number: int
    gold: Example
    predicted: Prediction | None
    ungenerated: Prediction | None
    """The prediction from the other labelled examples alone."""
    readings: Readings | None
    """The ways in which the grammar makes its text. None if that is not known."""


class _Clue(NamedTuple):
    """A phrase of a text, and the word whose slot it may decide; None for the text's label."""

    start: int
    end: int
    word: int | None


class _Usage:
    """The answers that some examples give where they have a phrase."""

    def __init__(self, examples: Sequence[Example], agreement: Agreement) -> None:
        self.concordance = Concordance([example.text for example in examples])
        self._slots = [*map(slots_of, examples)]
        self._labels = [*map(agreement.task.target_labels, examples)]

    def answers(self, text: str, clue: _Clue) -> dict[int, Sequence[str]]:
        """By the number of the example."""
        places = islice(self.concordance.find(lower_words(text)[clue.start : clue.end]), _MOST_USES)
        if clue.word is None:
            return {number: self._labels[number] for number, _ in places}
        shift = clue.word - clue.start
        return {n: self._slots[n][start + shift : start + shift + 1] for n, start in places}


class Causes:
    """`rows` says where labelled examples are, by their number."""

    def __init__(
        self,
        agreement: Agreement,
        labelled: Sequence[Example],
        rows: Mapping[int, Place],
        sample: Sequence[Traced],
        lines: Lines,
    ) -> None:
        self._agreement, self._task, self._lines = agreement, agreement.task, lines
        self._labelled, self._rows, self._sample = labelled, rows, sample
        self._real, self._made = _Usage(labelled, agreement), _Usage(sample, agreement)
        self._counts = Counter(word for words in self._real.concordance.words for word in words)
        self._copies, self._holders = defaultdict(list), Counter[tuple[Answer, str]]()
        for number, example in enumerate(labelled):
            self._copies[agreement.question(example)].append(number)
            said = words_by_answer(self._task, example).items()
            self._holders.update((answer, word) for answer, words in said for word in words)

    def diagnose(self, case: Case) -> Diagnosis:
        """The first cause that there is evidence for."""
        wrong = [*differences(self._task, case.predicted, case.gold)] if case.predicted else []
        made = self.misread_as(case)
        return (
            self._conflict(case)
            or self._doubtful_label(case, wrong)
            or (self.misreading(case, made) if made else None)
            or next((found for each in wrong for found in self._misleading(case, each)), None)
            or next(self._lacking(case, wrong), None)
            or self._unexplained(case, wrong)
        )

    def misread_as(self, case: Case) -> Traced | None:
        """What the grammar mostly makes with this very text, if that has another answer."""
        golds = [self._labelled[n] for n in self._copies[self._agreement.question(case.gold)]]
        return next(iter(if_mostly_wrong(self._agreement, case.readings or [], golds)), None)

    def misreading(self, case: Case, made: Traced) -> Diagnosis:
        words, answer, says = lower_words(made.text), None, f"it the target {brief(made.target)}"
        gold = Example(made.text, case.gold.target, case.gold.spans)  # It may lack a full stop.
        if first := next(differences(self._task, made, gold), None):
            words, answer = words[first.start : first.end], (first.kind, first.predicted)
            says = _giving(made, first)
        reason = f"the grammar makes this very text, and gives {says}"
        return Diagnosis("says otherwise", reason, self._lines.behind(made, words, answer))

    def _conflict(self, case: Case) -> Diagnosis | None:
        copies = self._copies[self._agreement.question(case.gold)]
        others = [n for n in copies if not self._agreement.holds(self._labelled[n], case.gold)]
        if not others:
            return None
        reason = "the same text is also labelled otherwise"
        return Diagnosis("wrong label", reason, self._rows_of([case.number, others[0]]))

    def _doubtful_label(self, case: Case, wrong: Sequence[Difference]) -> Diagnosis | None:
        """The other labelled examples are sure of another answer, and the grammar agrees."""
        if not (alone := case.ungenerated):
            return None
        for each in differences(self._task, alone, case.gold):
            if each in wrong and self._is_contradicted(case, alone, each):
                reason = f"the other labelled examples would give {_giving(case.gold, each)}"
                return Diagnosis("wrong label", reason, self._rows_of([case.number]))
        return None

    def _is_contradicted(self, case: Case, alone: Prediction, wrong: Difference) -> bool:
        """A slot is not, if another labelled example gives the same words the same one."""
        if wrong.kind == "label":
            return (alone.confidence or 0) >= _SURE_OF_LABEL
        answers = self._real.answers(case.gold.text, _Clue(wrong.start, wrong.end, wrong.start))
        slots = [slot for n, each in answers.items() if n != case.number for slot in each]
        chance = _chance_of_span(alone, wrong)
        is_usual = chance > 0 and slots.count(wrong.predicted) >= _FEWEST_REAL
        return wrong.gold not in slots and (is_usual or chance >= _SURE_OF_SPAN)

    def _misleading(self, case: Case, wrong: Difference) -> Iterator[Diagnosis]:
        """A phrase to which the grammar mostly gives the wrong answer, and real examples do not."""
        text, words = case.gold.text, lower_words(case.gold.text)
        clues = islice(_clues(wrong, slots_of(case.gold)), _MOST_CLUES)
        for clue in clues if wrong.predicted != NOTHING else ():
            real = [a for n, a in self._real.answers(text, clue).items() if n != case.number]
            is_value = wrong.gold != NOTHING and clue == (wrong.start, wrong.end, wrong.start)
            if any(wrong.predicted in each for each in real):
                continue
            if sum(wrong.gold in each for each in real) < _FEWEST_REAL - is_value:
                continue
            made = self._made.answers(text, clue)
            misled = [number for number, each in made.items() if wrong.predicted in each]
            if len(misled) >= max(_FEWEST_MADE, _MOSTLY * len(made)):
                example, answer = self._sample[misled[0]], (wrong.kind, wrong.predicted)
                what = "what follows " * (clue.word == clue.end) + _quote(case.gold, *clue[:2])
                reason = f"the grammar gives {what} {_named(answer)}, as in {brief(example.text)}"
                edit = self._lines.behind(example, words[clue.start : clue.end], answer)
                yield Diagnosis("says otherwise", reason, edit)

    def _lacking(self, case: Case, wrong: Sequence[Difference]) -> Iterator[Diagnosis]:
        words, slots = lower_words(case.gold.text), slots_of(case.gold)
        outside = [w for w, s in zip(words, slots, strict=True) if s == NOTHING]
        # A slot's own words explain more than the text's do.
        needs: list[tuple[Answer, Sequence[str]]] = [
            ((each.kind, each.gold), words[each.start : each.end])
            for each in sorted(wrong, key=lambda each: (each.kind == "label", not each.gold))
            if each.kind == "slot" or each.gold != NOTHING
        ]
        needs.append((("slot", NOTHING), outside if self._task.predicts_spans else words))
        for answer, needed in needs:
            lacking, says = self._lines.lacking(answer, needed), "never says {}"
            if case.readings or not lacking:
                lacking, says = (
                    self._quoted(case, answer, needed),
                    "says {} only by quoting this text",
                )
            if lacking:
                shown = sorted(lacking, key=lambda word: self._counts[word])[:_WORDS_SHOWN]
                listed = ", ".join(brief(word) for word in lacking if word in shown)
                reason = f"the grammar {says.format(listed + self._where(answer))}"
                yield Diagnosis("cannot say", reason, [self._lines.to_extend(answer, words)])

    def _quoted(self, case: Case, answer: Answer, words: Sequence[str]) -> list[str]:
        """The words that the grammar has only from this example: through `real` and `values`, or
        in a rule that makes its very text."""
        own = [w for w in dict.fromkeys(words) if self._holders[answer, w] <= 1 and w[-1].isalnum()]
        is_copied = all(self._lines.copies_real(made) for _, made in case.readings or ())
        return self._lines.unwritten(answer, own) if is_copied else own

    def _unexplained(self, case: Case, wrong: Sequence[Difference]) -> Diagnosis:
        answer = next(((each.kind, each.gold) for each in wrong if each.gold != NOTHING), None)
        edit = [self._lines.to_extend(answer or ("slot", NOTHING), lower_words(case.gold.text))]
        if case.readings == [] and not case.predicted:
            return Diagnosis("cannot say", "the grammar has its words, but not in this order", edit)
        return Diagnosis("model failed", "the grammar has the words that it needs", edit)

    def _where(self, answer: Answer) -> str:
        if answer[1] == NOTHING:
            return " outside a span" * self._task.predicts_spans
        return f" {'in' if answer[0] == 'slot' else 'with'} {_named(answer)}"

    def _rows_of(self, numbers: Sequence[int]) -> list[Place]:
        return [self._rows[number] for number in numbers if number in self._rows]


def _clues(wrong: Difference, slots: Sequence[str]) -> Iterator[_Clue]:
    """For a label, every short phrase. For a slot, its words and then the words before them."""
    if wrong.kind == "label":
        for length in range(LONGEST, 0, -1):
            yield from (_Clue(at, at + length, None) for at in range(wrong.end - length + 1))
        return
    yield _Clue(wrong.start, wrong.end, wrong.start)
    for start in range(max(0, wrong.start - 2), wrong.start):
        if slots[wrong.start - 1] == NOTHING:
            yield _Clue(start, wrong.start, wrong.start)


def _chance_of_span(prediction: Prediction, wrong: Difference) -> float:
    """0 unless exactly those words are a predicted span."""
    words, wanted = split(prediction.text), range(wrong.start, wrong.end)
    spans = zip(prediction.spans, prediction.span_confidences, strict=False)
    return sum(p for span, p in spans if words.covering(span.start, span.end) == wanted)


def _giving(example: Example, wrong: Difference) -> str:
    what = "it" if wrong.kind == "label" else _quote(example, wrong.start, wrong.end)
    return f"{what} {_named((wrong.kind, wrong.predicted))}"


def _named(answer: Answer) -> str:
    return f"no {answer[0]}" if answer[1] == NOTHING else f"the {answer[0]} {answer[1]}"


def _quote(example: Example, start: int, end: int) -> str:
    return brief(as_written(example.text, start, end))

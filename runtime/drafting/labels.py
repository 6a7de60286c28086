"""The rule `sentence` of a `tag` or `classify` draft, which gives each template its target."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from genc.dsl.letters import is_word
from genc.dsl.printing import literal, quote
from genc.runtime.drafting.english import name_words
from genc.runtime.drafting.examples import Group, without_spans
from genc.runtime.drafting.sheet import Section, Sheet, weighted
from genc.runtime.tasks.labels import labels_in
from genc.runtime.tasks.task import label_text

_WORD = re.compile(r"[^\s.,;:!?]+")
_MOSTLY = 0.75
_FEW = 5

Templates = Mapping[str, float]
"""Sources, with how many examples each stands for."""


def rule_of(sheet: Sheet, group: Group) -> str:
    return sheet.names.of(
        group.name or "unlabelled", kind=("label", repr(group.target)), role="text"
    )


def write_sentences(
    sheet: Sheet, groups: Sequence[Group], templates_of: Callable[[Group], Templates]
) -> None:
    """A rule for each label. Lists of labels are too many, so their templates stand inline."""
    rows: dict[str, float] = {}
    for group in groups:
        templates, ending = templates_of(group), f"-> {literal(group.target)}"
        if isinstance(group.target, list):
            rows |= {f"{source} {ending}": size for source, size in templates.items()}
        else:
            rule = sheet.rows(Section.TEMPLATES, rule_of(sheet, group), weighted(templates))
            rows[f"{rule} {ending}"] = len(group.examples)
    is_inline = isinstance(groups[0].target, list)
    sheet.rows(Section.TEMPLATES if is_inline else Section.START, "sentence", weighted(rows))


def write_names(sheet: Sheet, groups: Sequence[Group]) -> bool:
    """The rule `named`, which says a label's own name. False if few of the names are words."""
    are_lists = isinstance(groups[0].target, list)
    labels = {label_text(x): x for g in groups for x in (g.target if are_lists else [g.target])}
    names = {name_words(name): label for name, label in sorted(labels.items())}
    in_words = {name: label for name, label in names.items() if _is_in_words(name, label)}
    if len(names) < len(labels) or 2 * len(in_words) <= len(names):
        return False
    rows = [f"{quote(n)} -> {literal([x] if are_lists else x)}" for n, x in in_words.items()]
    sheet.rows(Section.NAMES, "named", rows)
    return True


def _is_in_words(name: str, label: object) -> bool:
    return isinstance(label, str) and len(name) > 1 and all(map(is_word, name.split()))


def ways_to_join(sheet: Sheet, groups: Sequence[Group], is_english: bool) -> list[str]:
    """Alternatives for texts with several labels: two things said have the labels of both."""
    both = "english.joined(a, b)" if is_english else "a b"
    sheet.rule(Section.START, "both(a, b)", [f"{both} -> unique(a + b)"])
    ways = ["[3] sentence", "[1] both(sentence, sentence)"]
    if write_names(sheet, groups):
        ways += ["[1] both(sentence, named)", "[1] both(named, sentence)", "[0.5] named"]
    return ways


def telling_words(groups: Sequence[Group]) -> list[str]:
    """Words outside spans that mostly come with one label. Without them it may not hold."""
    totals, together = Counter[str](), Counter[tuple[str, str]]()
    for group in groups:
        for example in group.examples:
            words = set(_WORD.findall(without_spans(example).lower()))
            totals.update(words)
            together.update((word, label) for word in words for label in labels_in(group.target))
    if len(groups) < 2:
        return []
    telling = {word for (word, _), count in together.items() if count >= _MOSTLY * totals[word]}
    # Of a label with few examples, any word may be what tells it.
    sizes = Counter(label for g in groups for label in labels_in(g.target) for _ in g.examples)
    rare = {word for word, label in together if sizes[label] < _FEW}
    return sorted(word for word in telling if totals[word] > 1 or word in rare)

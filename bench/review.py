"""Measures `genc review` on public data. It opens no test set.

    python bench/review.py labelling   # 50 suggested texts against 50 random ones
    python bench/review.py causes      # how often each cause is right, where the truth is known
    python bench/review.py verdicts    # `--against` on edits that change only the sample

`GENC_DATA_DIR` must hold `banking77` and `clinc150` (DialoGLUE's folders) and `snips`.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from msgspec import json

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.dsl.source import Source
from genc.runtime.data.reading import read_examples
from genc.runtime.data.splits import Splits
from genc.runtime.drafting.project import draft
from genc.runtime.experiment.comparison import compare
from genc.runtime.experiment.intervals import estimate
from genc.runtime.review.held_out import encoder_for, judge
from genc.runtime.review.reviewing import review_spec
from genc.runtime.review.unlabelled import TO_LABEL, worth_labelling
from genc.runtime.specs import compile_text
from genc.runtime.tasks import get_task
from genc.runtime.training.defaults import settled

DATA = Path(os.environ.get("GENC_DATA_DIR", "data"))
SETS = {
    "banking77": ("classify", "valid"),
    "clinc150": ("classify", "valid"),
    "snips": ("tag", "dev"),
}
DRAWS, POOL, CANDIDATES = 20, 3_000, 1_000


def read(name, part):
    return read_examples([DATA / name / part], TaskPlan(kind=SETS[name][0]))


def shots(name):
    """Ten examples of each label."""
    if name != "snips":
        return read(name, "train_10")
    examples = read(name, "train")
    Random(0).shuffle(examples)
    labels = sorted({example.target for example in examples})
    return [e for label in labels for e in [e for e in examples if e.target == label][:10]]


def compiled_from(text):
    return compile_text(Source("spec.gen", text))


def labelling(name):
    """The gain on the validation set, for the review's own model without a grammar."""
    labelled, valid = shots(name), read(name, SETS[name][1])[:: 1 + (name != "banking77")]
    spec = compiled_from(f'start = "a"\ntask {SETS[name][0]} {{ train = "a.jsonl" }}')
    plan = settled(spec.plan, Splits(labelled, [], None))
    task, taken = get_task(plan.task), {example.text for example in (*labelled, *valid)}
    others = [example for example in read(name, "train") if example.text not in taken]
    pool = {e.text: e for e in Random(0).sample(others, POOL // (2 if name == "snips" else 1))}

    def score(fit):
        return task.score(fit.predict([example.text for example in valid]), valid)

    def gain(texts):
        return score(judge(plan, [*labelled, *map(pool.get, texts)], ()).fit) - before

    fit = judge(plan, labelled, ()).fit
    before, suggested, random = score(fit), [], []
    for draw in range(DRAWS):
        texts = Random(draw).sample(list(pool), min(CANDIDATES, len(pool) // 2))
        suggested.append(gain(worth_labelling(fit, texts, encoder_for(plan))))
        random.append(gain(texts[:TO_LABEL]))
    lead = estimate([a - b for a, b in zip(suggested, random, strict=True)])
    gains = (
        f"suggested {estimate(suggested).show(digits=2)}, random {estimate(random).show(digits=2)}"
    )
    print(f"{name}: {100 * before:.1f}; {gains}; lead {lead.show(digits=2)}", flush=True)


def reviewed(text, labelled):
    with TemporaryDirectory() as folder:
        path = Path(folder, "train.jsonl")
        path.write_bytes(json.Encoder().encode_lines([e.record() for e in labelled]))
        spec = compiled_from(text.replace("TRAIN", path.as_posix()))
        return review_spec(spec, Splits(labelled, [], None))


def drafted(name, labelled):
    return draft(SETS[name][0], labelled, {"train": "TRAIN"})


def wrong_labels(name):
    """Before drafting, some examples get another label, or one span another slot."""
    labelled, random = shots(name), Random(0)
    labels = sorted({e.target for e in labelled})
    slots, flipped = sorted({span.label for e in labelled for span in e.spans}), set()
    for place in random.sample(range(len(labelled)), len(labelled) // (5 if slots else 10)):
        text, target, spans = labelled[place].text, labelled[place].target, [*labelled[place].spans]
        if spans and len(flipped) % 2:
            old = spans[index := random.randrange(len(spans))]
            spans[index] = Span(old.start, old.end, random.choice(sorted({*slots} - {old.label})))
        else:
            target = random.choice(sorted({*labels} - {target}))
        labelled[place] = Example(text, target, tuple(spans))
        flipped.add(text)
    errors = reviewed(drafted(name, labelled), labelled).errors
    named = [each.gold.text in flipped for each in errors if each.cause == "wrong label"]
    print(f"{name}, flipped labels: {len(flipped)}; named {len(named)}, rightly {sum(named)}")


def hand_written():
    text = (Path(__file__).parents[1] / "specs/snips.gen").read_text()
    text = re.sub(r"(?m)^(model|train|tune) .*\n", "", text)
    text = text.replace('data = dataset("snips"), shots = 10', 'train = "TRAIN"')
    return text.replace('use "', f'use "{(Path(__file__).parents[1] / "specs").as_posix()}/')


def swapped(text, first, second):
    """With two names exchanged, and the numbers of the lines that this changes."""
    pattern = rf"({re.escape(first)}|{re.escape(second)})(?!\w)"
    new = re.sub(pattern, lambda found: second if found[0] == first else first, text)
    pairs = enumerate(zip(text.split("\n"), new.split("\n"), strict=True), 1)
    return new, {number for number, (one, other) in pairs if one != other}


def damaged(title, before, text, lines, labelled, cause):
    """The errors that a damage adds should have its cause, and name a damaged line."""
    found = compare(before, after := reviewed(text, labelled))
    old = {each.key: each.cause for each in before.errors}
    added = [each for each in after.errors if each.key not in old]
    turned = [e for e in after.errors if e.cause == cause and old.get(e.key) != cause]
    located = sum(any(at.line in lines for at in each.edit) for each in turned)
    print(
        f"{title}: {found.verdict}; new errors {dict(Counter(each.cause for each in added))}; "
        f"newly `{cause}` {len(turned)}, at a damaged line {located}",
        flush=True,
    )


def without_entries(text, labelled):
    """Without the alternatives that are a single string, and the value of a labelled span."""
    values = {e.text[span.start : span.end] for e in labelled for span in e.spans}
    entry = re.compile(r'\| (?:\[[\d.]+\] )?"([^"{]+)"(?= \||$)', re.MULTILINE)
    return entry.sub(lambda found: '| "zzz"' if found[1] in values else found[0], text)


def causes():
    wrong_labels("banking77")
    wrong_labels("snips")
    labelled, text = shots("snips"), hand_written()
    before = reviewed(text, labelled)
    print(f"specs/snips.gen, undamaged: {dict(Counter(each.cause for each in before.errors))}")
    for names in ('"PlayMusic"', '"RateBook"'), ("@playlist_owner", "@music_item"):
        damaged(f"swapped {names}", before, *swapped(text, *names), labelled, "says otherwise")
    fewer = without_entries(text, labelled)
    pairs = enumerate(zip(text.split("\n"), fewer.split("\n"), strict=True), 1)
    # An entry may be put back on any line of its rule.
    lines = {n + step for n, (one, other) in pairs if one != other for step in range(-3, 1)}
    damaged("removed entries", before, fewer, lines, labelled, "cannot say")

    labelled = shots("banking77")
    before = reviewed(text := drafted("banking77", labelled), labelled)
    print(f"banking77, undamaged: {dict(Counter(each.cause for each in before.errors))}")
    damage = swapped(text, '"card_arrival"', '"age_limit"')
    damaged("swapped two labels", before, *damage, labelled, "says otherwise")


def verdicts():
    """Choices that leave no mark draw another sample from the same grammar."""
    labelled = shots("snips")
    text = drafted("snips", labelled)
    reviews = [
        reviewed(
            text.replace("start =", f"start = {'nothing ' * n}e:all -> e\nall =", 1) + NOTHING,
            labelled,
        )
        for n in range(3)
    ]
    for place, before in enumerate(reviews):
        for after in reviews[place + 1 :]:
            found = compare(before, after)
            changes = f"fixed {len(found.fixed)}, broke {len(found.broke)}"
            print(f"{found.verdict}: {changes}, loss {found.change.show(1, 3)}", flush=True)


NOTHING = '\nnothing = "" | ""\n'

if __name__ == "__main__":
    match sys.argv[1:]:
        case ["labelling", *names]:
            for name in names or SETS:
                labelling(name)
        case ["causes"]:
            causes()
        case ["verdicts"]:
            verdicts()
        case _:
            sys.exit(__doc__)

"""`genc grow`, and the harvest of the `tuned` arm, from a spec to the next."""

import json
import re

import pytest
import torch

import genc
from genc.cli.main import main
from genc.runtime.models.storage import load_model
from genc.runtime.training import arm, harvest

KNOWN, NEW = (
    ["Oslo", "Lima", "Bern", "Riga"],
    ["Quito", "Accra", "Hanoi", "Dakar", "Sofia", "Cairo"],
)
WAYS = {"fly to {} today": "go", "drive to {} today": "go", "how warm is {} now": "ask"}
RULES = """start = "fly to" town "today" -> "go" | "how warm is" town "now" -> "ask"
town = ("Oslo" | "Lima" | "Bern" | ("ka" | "lo" | "mi" | "tu"){3} sep "")@town
"""


def records(towns, ways=WAYS):
    for town in towns:
        for way, label in ways.items():
            span = {"start": way.index("{"), "end": way.index("{") + len(town), "label": "town"}
            yield {"text": way.format(town), "target": label, "spans": [span]}


def save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, towns in ("train", KNOWN), ("dev", ["Devon"]), ("test", ["Testa"]):
        save(tmp_path / f"{name}.jsonl", records(towns))
    texts = [row["text"].upper() for row in records(["Devon", "Testa"])]
    texts += [row["text"] for row in records(NEW)] + [f"{n} grams of salt" for n in range(18)]
    (tmp_path / "texts.txt").write_text("\n".join(texts))

    def write(kind="tag", entries='test = "test.jsonl", unlabelled = "texts.txt"', rules=RULES):
        (tmp_path / "a.gen").write_text(f"""{rules}
task {kind} {{ train = "train.jsonl", dev = "dev.jsonl", {entries} }}
model lstm {{ hidden = 12 }}
train {{ steps = 40, batch = 16, lr = 0.03, compare = ["tuned"] }}
""")

    write()
    return write


def run(spec, out, *overrides, **options):
    return genc.run(genc.load(spec, dict(overrides)), out, jobs=1, **options)


def harvested(path):
    return path.read_text().partition("# Model-labelled")[2].split("\nuse folder")[0].strip()


def parameters(run_folder):
    return torch.cat([p.flatten() for p in load_model(run_folder / "model").parameters()])


def test_tuned_holds_the_harvest_trains_alike_when_fixed_and_respects_pruning(project, tmp_path):
    report, tuned = run("a.gen", tmp_path / "first"), tmp_path / "first" / "tuned.gen"
    rules = harvested(tuned)
    assert '"how warm is {ask_town} now"' in rules and sum(town in rules for town in NEW) >= 3
    assert not re.search("devon|testa|salt", rules, re.IGNORECASE)
    assert "became model-labelled rules" in report.notes[-1]

    run(tuned, tmp_path / "fixed", ("train.compare", ["fixed"]))
    assert torch.equal(parameters(tmp_path / "first"), parameters(tmp_path / "fixed"))

    town = next(town for town in NEW if town in rules)
    tuned.write_text(tuned.read_text().replace(town, "Pruned"))
    report = run(tuned, tmp_path / "again")
    assert harvested(tmp_path / "again" / "tuned.gen") == harvested(tuned)
    assert "has a harvest already" in report.notes[-1]


def test_a_dev_score_counts_as_steered_if_the_harvests_model_trained_on_dev(project):
    assert main(["grow", "a.gen", "-o", "b.gen"]) == 0
    report = run("b.gen", "out", ("train.evaluate", False), ("train.compare", ["real", "fixed"]))
    assert [arm.steered for arm in report.arms.values()] == [False, True]


def test_a_run_from_python_gives_the_warnings_of_check(project):
    project(entries='test = "test.jsonl"', rules=RULES + 'spare = "x"')
    with pytest.warns(UserWarning, match="spare"):
        run("a.gen", "out")


def test_a_run_that_stops_after_its_harvest_goes_on_from_there(project, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    whole = run("a.gen", tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(arm, "train_arm", stop)
        run("a.gen", tmp_path / "parts")
    monkeypatch.delattr(harvest, "fit_model")
    assert run("a.gen", tmp_path / "parts", resume=True).notes == whole.notes
    assert torch.equal(parameters(tmp_path / "whole"), parameters(tmp_path / "parts"))


@pytest.mark.parametrize("has_test", [True, False])
def test_the_labels_that_give_the_verdict_have_no_part_in_a_harvest(
    project, tmp_path, monkeypatch, has_test
):
    project(entries='unlabelled = "texts.txt"' + ', test = "test.jsonl"' * has_test)
    seen, fit = set(), arm.fit_model

    def watched(compiled, stages, *others):
        seen.update(example.text for example in (*stages.early.real, *stages.late.real))
        return fit(compiled, stages, *others)

    monkeypatch.setattr(harvest, "fit_model", watched)
    assert main(["grow", "a.gen", "-o", "b.gen"]) == 0
    assert ("fly to Devon today" in seen, "fly to Testa today" in seen) == (has_test, False)
    assert ("had trained on dev" in harvested(tmp_path / "b.gen")) == has_test
    split, town = ("test", "Testa") if has_test else ("dev", "Devon")
    save(tmp_path / f"{split}.jsonl", records([town], dict.fromkeys(WAYS, "ask")))
    assert main(["grow", "a.gen", "-o", "c.gen"]) == 0
    assert (tmp_path / "b.gen").read_text() == (tmp_path / "c.gen").read_text()


@pytest.mark.parametrize("several", [False, True])
def test_labels_are_harvested_into_a_spec_that_runs_from_its_folder(project, tmp_path, several):
    rules = 'start = "fly to Oslo" -> "go" | "how warm is it" -> "ask"'
    project(
        "classify", rules=re.sub(r'-> ("\w+")', r'-> [\1, "trip"]', rules) if several else rules
    )
    for name, towns in ("train", KNOWN), ("dev", ["Devon"]), ("test", ["Testa"]):
        rows = [
            {
                "text": way.format(town + "s" * n * (name == "train")),
                "target": [label, "trip"] if several else label,
            }
            for town in towns
            for n, (way, label) in enumerate(WAYS.items())
        ]
        save(tmp_path / f"{name}.jsonl", rows)
    (tmp_path / "out").mkdir()
    assert main(["grow", "a.gen", "-o", "out/b.gen", "--set", "train.evaluate=false"]) == 0
    assert main(["check", "out/b.gen"]) == 0
    new = [e for e in genc.load("out/b.gen").sample(2000) if any(town in e.text for town in NEW)]
    assert {("warm" in e.text, "ask" in e.target) for e in new} == {(True, True), (False, False)}
    assert "TESTA" not in (tmp_path / "out" / "b.gen").read_text()
    assert ("`genc grow` writes" in run("a.gen", tmp_path / "run").notes[-1]) == several


@pytest.mark.parametrize(
    ("settings", "out", "message"),
    [
        ({"entries": 'test = "test.jsonl"'}, "b.gen", "no unlabelled text"),
        ({"kind": "seq2seq"}, "b.gen", "this task is `seq2seq`"),
        ({"kind": "classify"}, "b.gen", "about marked spans"),
        ({"rules": RULES + 'model_labelled = "x"'}, "b.gen", "has a harvest already"),
        ({}, "a.gen", "would replace the input"),
        ({}, "texts.txt", "would replace the input"),
    ],
)
def test_it_says_why_it_cannot_grow(project, tmp_path, capsys, settings, out, message):
    project(**settings)
    assert main(["grow", "a.gen", "-o", out]) == 1
    assert message in " ".join(capsys.readouterr().err.split())
    assert not (tmp_path / "b.gen").exists()


def test_a_language_model_gets_no_test_text_and_only_its_good_rules_stay(
    project, tmp_path, chat, capsys
):
    rules = 'start = praise -> "good" | blame -> "bad"\nblame = "awful"\n'
    rules += 'praise = "nice" | "Withheld!"'
    project("classify", 'test = "test.jsonl", closed = true', rules)
    # Each word is in one example, so only a rule can teach it.
    words = {
        f"{a}{b}{c}": "good" if a in "bd" else "bad" for a in "bdfg" for b in "aeiou" for c in "klm"
    }
    rows = [{"text": word, "target": label} for word, label in words.items()]
    secret = {"text": "withheld", "target": "good"}
    for name, part in ("train", [secret, *rows[::2]]), ("dev", rows[1::2]), ("test", [secret]):
        save(tmp_path / f"{name}.jsonl", part)
    good = " | ".join(f'"{word}"' for word in words if words[word] == "good")
    chat.say(f"```gen\npraise = {good}\nblame = {good}\n```")
    arguments = ["grow", "a.gen", "-o", "b.gen", "--llm", chat.url, "--llm-model", "m"]
    assert main(arguments) == 0
    assert "extended: 2. Kept: 1." in capsys.readouterr().err
    assert "bak" in chat.sent() and "withheld" not in chat.sent().lower()
    assert {e.target for e in genc.load("b.gen").sample(300) if e.text in words} == {"good"}

    project(rules=RULES + 'model_labelled = "private"')
    assert main(arguments) == 1
    assert "would send your unlabelled text" in capsys.readouterr().err and len(chat.requests) == 1

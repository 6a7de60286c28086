"""An entry of `tune` that no method reads gets a warning."""

import pytest

import genc

SPEC = 'start = "a" -> "x" | "b" -> "y"\n'
TASK = "task classify { train = sample(start, 9) }\n"


def unread(blocks, overrides=None):
    warnings = genc.loads(SPEC + blocks, overrides).compiled.warnings
    return [w.message.split("`")[1] for w in warnings if w.code == "unused-entry"]


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ("tune auto { lr = 9 }", ["tune.lr"]),
        ("tune { lr = 9, prior = 1 }", ["tune.lr", "tune.prior"]),
        ("tune none { baseline = 0.5 }", ["tune.baseline"]),
        ("tune genere { lr = 9, sigma = 1, realism = 2 }", ["tune.sigma", "tune.realism"]),
        ("tune blackbox { sigma = 1, entropy = 1 }", ["tune.entropy"]),
        ('tune genere { lr = 9 }\ntrain { compare = ["real", "auto"] }', ["tune.lr"]),
        ("sweep { tune.lr = [1, 2] }", ["tune.lr"]),
        ('tune auto { lr = 9 }\ntrain { compare = ["tuned", "align"] }', []),
        ('tune auto { lr = 9 }\nsweep { tune.kind = ["auto", "genere"] }', []),
        ('tune { sigma = 1 }\nsweep { train.compare = [["real"], ["blackbox"]] }', []),
    ],
)
def test_the_warning_names_each_entry_that_no_arm_reads(blocks, expected):
    assert unread(TASK + blocks) == expected


def test_an_override_counts_as_an_entry():
    assert unread(TASK, {"tune.lr": 9}) == ["tune.lr"]


def test_without_a_task_the_entries_are_for_a_tuner():
    assert unread("tune { lr = 9, sigma = 1 }") == ["tune.sigma"]

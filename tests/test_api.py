import pickle
import random
import subprocess
import sys

import pytest
from hypothesis import find, given
from torch.utils.data import DataLoader

import genc
from genc.strategies import examples

SUMS = genc.loads("""
    start = "(" a:start "plus" b:start ")" -> a + b
          | [2] let n ~ between(-9, 9)  "{words(n)}"@number -> n
""")
PAIRS = genc.loads("start = a:between(1, 500) b:between(1, 500) where a > b -> [a, b]")


def test_every_public_name_loads():
    assert all(getattr(genc, name) for name in genc.__all__)
    with pytest.raises(AttributeError):
        genc.nothing  # noqa: B018


@pytest.mark.filterwarnings("ignore:This DataLoader")
def test_workers_share_one_stream_without_duplicates():
    spec = genc.loads("start = between(1, 10 ** 15)")
    loader = DataLoader(spec.dataset(1700), batch_size=32, num_workers=2, collate_fn=list)
    drawn = [example.target for batch in loader for example in batch]
    assert sorted(drawn) == sorted({example.target for example in spec.sample(1700)})


def test_each_epoch_draws_anew_and_a_dataset_pickles():
    dataset = pickle.loads(pickle.dumps(SUMS.dataset(20, seed=4)))
    assert list(dataset) == SUMS.sample(20, seed=4)
    dataset.set_epoch(1)
    assert list(dataset) != SUMS.sample(20, seed=4)


def test_helpers_that_use_random_follow_the_seed(tmp_path):
    (tmp_path / "noise.py").write_text("import random\ndef noise(): return random.random()\n")
    (tmp_path / "a.gen").write_text('use python "noise.py"\nstart = ("a" | "b") -> noise()')
    spec, state = genc.load(tmp_path / "a.gen"), random.getstate()
    assert spec.sample(20) == spec.sample(20)
    assert len({example.target for example in spec.sample(20)}) == 20
    assert random.getstate() == state


def test_a_notebook_shows_text_as_text():
    html = genc.loads('start = "<b>"@"<i>" -> "<u>"')._repr_html_()
    assert "<mark>&lt;b&gt;</mark><sub>&lt;i&gt;</sub>" in html and "<u>" not in html


def test_the_strategy_shrinks_to_a_minimal_example():
    assert find(examples(SUMS), lambda example: True).text == "zero"
    assert find(examples(SUMS), lambda example: "nine" in example.text).text == "nine"
    assert find(examples(SUMS), lambda example: "plus" in example.text).text == "(zero plus zero)"
    assert find(examples(PAIRS), lambda example: True).target == [2, 1]


@given(examples(PAIRS))
def test_the_strategy_keeps_to_where(example):
    assert example.target[0] > example.target[1]


def test_only_the_strategies_need_hypothesis():
    script = """
import sys
sys.modules["hypothesis"] = None
import genc
print(genc.loads('start = "hi"').sample()[0].text)
import genc.strategies
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "hi\n"
    assert 'pip install ".[hypothesis]"' in done.stderr

import pytest

SPEC = """
seed mood ~ normal(mean=1, sd=2)

start by mood = [1] s:said pick(lines("when.txt"))? -> s
      | [1] said "oops" -> "bad"

said = ("<i>good</i>" | "$fine$" | "great") between(1, 50) -> "good"
     | ("awful" | "poor") between(1, 50) -> "bad"

task classify { train = "train.csv", dev = sample(said, 12), test = sample(said, 20) }
model gru { hidden = 8 }
train { steps = 12, batch = 8, repeats = 2 }
tune genere {}
"""


@pytest.fixture(scope="session")
def write_spec():
    """Writes a spec that trains in an instant, and its data, into a folder."""

    def write(folder, more=""):
        (folder / "train.csv").write_text("text,target\ngreat 1,good\npoor 2,bad\nawful 3,bad\n")
        (folder / "when.txt").write_text("now\n")
        (folder / "tiny.gen").write_text(SPEC + more)
        return folder / "tiny.gen"

    return write

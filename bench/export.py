"""An export's speed against SetFit's `predict` on the same encoder, as ratios of CPU time.

    pip install setfit
    python bench/export.py RUN DATA [--texts 1000] [--rounds 3]

Both have one thread, and take turns. SetFit's encoder is not tuned, which changes its accuracy and
not its speed, and it gets the best of three batch sizes. Start-up is a new process that loads the
model and predicts one text.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

os.environ |= {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}

from sentence_transformers import SentenceTransformer
from setfit import SetFitModel
from sklearn.linear_model import LogisticRegression

import genc
from genc.runtime.data.reading import read_examples
from genc.runtime.hub import model_folder
from genc.runtime.tasks.task import label_text

SINGLY = 100
BATCH_SIZES = 16, 32, 128
SETFIT_START = "import setfit, sys; setfit.SetFitModel.from_pretrained(sys.argv[1]).predict(['hi'])"


def seconds(function):
    """Of this process and of those that it starts."""
    start = sum(os.times()[:4])
    function()
    return sum(os.times()[:4]) - start


def python(*arguments):
    subprocess.run([sys.executable, *arguments], input=b"hi", capture_output=True, check=True)


def setfit_like(run, examples):
    body = SentenceTransformer(str(model_folder(run.model.blueprint.plan)), device="cpu")
    texts, labels = zip(*((each.text, label_text(each.target)) for each in examples), strict=True)
    head = LogisticRegression().fit(body.encode(list(texts)), labels)
    return SetFitModel(model_body=body, model_head=head)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("data", type=Path, help="labelled texts")
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    run = genc.Trained(options.run)
    examples = list(read_examples(options.data, run.task))
    examples = random.Random(0).sample(examples, min(options.texts, len(examples)))
    texts, few = [each.text for each in examples], [each.text for each in examples[:SINGLY]]
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = f"{scratch}/export", f"{scratch}/setfit"
        run.export(ours)
        export, setfit = genc.Trained(ours), setfit_like(run, examples[:300])
        setfit.save_pretrained(theirs)

        pairs = list(zip(run.predict(texts), export.predict(texts), strict=True))
        gap = max(abs(a.confidence - b.confidence) for a, b in pairs)
        print(f"{sum(a == b for a, b in pairs)} of {len(pairs)} predictions are the run's own;")
        print(f"their confidences differ by at most {gap:.6f}.\n")

        size = min(BATCH_SIZES, key=lambda n: seconds(lambda: setfit.predict(texts, batch_size=n)))
        contests = {
            "Texts a second, in bulk": (
                len(texts),
                lambda: export.predict(texts),
                lambda: setfit.predict(texts, batch_size=size),
            ),
            "Texts a second, one at a time": (
                len(few),
                lambda: [export.predict([text]) for text in few],
                lambda: [setfit.predict([text]) for text in few],
            ),
            "Seconds to start": (
                None,
                lambda: python("-m", "genc", "predict", ours),
                lambda: python("-c", SETFIT_START, theirs),
            ),
        }
        print("| | Export | SetFit | Ratio |\n|---|--:|--:|--:|")
        for title, (count, *sides) in contests.items():
            rounds = [[seconds(side) for side in sides] for _ in range(options.rounds)]
            times = [median(side) for side in zip(*rounds, strict=True)]
            cells = " | ".join(f"{count / time:.0f}" if count else f"{time:.2f}" for time in times)
            print(f"| {title} | {cells} | {times[1] / times[0]:.1f}x |", flush=True)


if __name__ == "__main__":
    main()

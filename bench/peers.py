"""What a user would write instead of genc, on the same encoder and data, and side by side in time.

    python bench/peers.py ROW [--peer NAME] [--steps N]

ROW is one of results.py's drafts. This prints the peer's test score and CPU seconds, on one thread,
then those of genc's `real` and `fixed` arms. A peer trains on all the labels. With `--steps` it
stops early, and its time is scaled to the whole run. SetFit needs `pip install setfit`.
"""

import random
from argparse import ArgumentParser
from time import process_time

import numpy as np
import torch
from results import loaded
from transformers import AutoModel, AutoTokenizer

from genc import Example
from genc.runtime.data.splits import load_splits, task_of
from genc.runtime.decoding.spans import decode_spans
from genc.runtime.devices import best_device
from genc.runtime.models.heads.chain import Chain
from genc.runtime.tasks import get_task
from genc.runtime.text.words import split
from genc.runtime.training.arm import train_arm
from genc.runtime.training.defaults import ENGLISH

DEVICE = best_device()


def tagger(train, test, steps):
    """600 steps of 32, a learning rate of 2e-4 and 20 times that on the head, Viterbi over BIO."""
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH)
    encoder = AutoModel.from_pretrained(ENGLISH).to(DEVICE).train()
    slots = sorted({span.label for example in train for span in example.spans})
    head = torch.nn.Linear(encoder.config.hidden_size, 1 + 2 * len(slots)).to(DEVICE)

    def word_scores(batch):
        words = [list(split(example.text).texts) for example in batch]
        pieces = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        scores = head(encoder(**pieces.to(DEVICE)).last_hidden_state)
        owners = [pieces.word_ids(row) for row in range(len(batch))]
        firsts = [
            [ids.index(word) if word in ids else 0 for word in range(len(row))]
            for ids, row in zip(owners, words, strict=True)
        ]
        return [row[first] for row, first in zip(scores, firsts, strict=True)]

    def tags(example):
        found = [0] * len(words := split(example.text))
        for span in example.spans:
            for index, word in enumerate(words.covering(span.start, span.end)):
                found[word] = 1 + 2 * slots.index(span.label) + (index > 0)
        return found

    groups = [{"params": encoder.parameters()}, {"params": head.parameters(), "lr": 4e-3}]
    optimizer = torch.optim.AdamW(groups, 2e-4)
    taken, started = steps or 600, process_time()
    pace = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.1 * taken), 1 - step / taken)
    )
    for _ in range(taken):
        batch = random.choices(train, k=32)
        wanted = torch.tensor([tag for example in batch for tag in tags(example)], device=DEVICE)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(torch.cat(word_scores(batch)), wanted).backward()
        optimizer.step()
        pace.step()
    untaken = (process_time() - started) * (600 / taken - 1)

    encoder.eval()
    moves, predicted = Chain(len(slots)).moves().detach().numpy(), {}
    ordered = sorted(test, key=lambda example: len(example.text))
    with torch.no_grad():
        for batch in (ordered[start : start + 64] for start in range(0, len(test), 64)):
            for example, scores in zip(batch, word_scores(batch), strict=True):
                found = decode_spans(scores.cpu().numpy(), moves, split(example.text), slots)
                predicted[example.text] = Example(example.text, None, found.spans)
    return [predicted[example.text] for example in test], untaken


def vectors(train, test, _steps):
    """Frozen sentence vectors and logistic regression (C = 20), one against the rest for lists."""
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import MultiLabelBinarizer

    encoder, targets = SentenceTransformer(ENGLISH), [example.target for example in train]
    known, asked = (encoder.encode([each.text for each in part]) for part in (train, test))
    regression = LogisticRegression(C=20, max_iter=1000)
    if isinstance(targets[0], str):
        found = regression.fit(known, targets).predict(asked).tolist()
    else:
        lists = MultiLabelBinarizer()
        fitted = OneVsRestClassifier(regression).fit(known, lists.fit_transform(targets))
        found = lists.inverse_transform(fitted.predict(asked))
    return [Example(each.text, target) for each, target in zip(test, found, strict=True)], 0


def setfit(train, test, steps):
    """20 pairs of each kind per example, in batches of 16, and SetFit's other defaults."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model, whole = SetFitModel.from_pretrained(ENGLISH), 40 * len(train) // 16
    data = Dataset.from_list([{"text": each.text, "label": each.target} for each in train])
    settings = TrainingArguments(
        num_iterations=20, max_steps=steps or whole, save_strategy="no", report_to="none"
    )
    trainer, started = Trainer(model, settings, train_dataset=data), process_time()
    trainer.train_embeddings(list(data["text"]), list(data["label"]), args=settings)
    untaken = (process_time() - started) * (whole / (steps or whole) - 1)
    trainer.train_classifier(list(data["text"]), list(data["label"]), args=settings)
    found = np.asarray(model.predict([example.text for example in test])).tolist()
    return [Example(each.text, target) for each, target in zip(test, found, strict=True)], untaken


PEERS = {"tagger": tagger, "vectors": vectors, "setfit": setfit}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("row")
    parser.add_argument("--peer", choices=PEERS)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--arms", nargs="*", default=["real", "fixed"])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random.seed(0)
    with loaded(arguments.row) as compiled:
        splits = load_splits(compiled)
    task = get_task(task_of(compiled), splits.train)
    peer = arguments.peer or ("tagger" if task.predicts_spans else "vectors")
    PEERS[peer](splits.train, splits.dev, 2)  # Neither side pays for imports or for a GPU's start.
    started = process_time()
    predicted, untaken = PEERS[peer]([*splits.train, *splits.dev], splits.test, arguments.steps)
    theirs = process_time() - started + untaken
    print(f"{peer}: {100 * task.score(predicted, splits.test):.1f} in {theirs:.0f} s", flush=True)
    for arm in arguments.arms:
        started = process_time()
        score = train_arm(compiled, splits, arm, 0).test.score
        ours = process_time() - started
        print(f"{arm}: {100 * score:.1f} in {ours:.0f} s, {theirs / ours:.1f} times as fast")

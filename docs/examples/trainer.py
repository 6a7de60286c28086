"""Fine-tune a Hugging Face encoder-decoder on a spec's endless stream of examples.

python docs/examples/trainer.py specs/equation.gen google/flan-t5-small runs/trainer --steps 200
"""

from argparse import ArgumentParser

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, Trainer, TrainingArguments

import genc

IGNORED = -100


def fine_tune(spec: str, name: str, out: str, steps: int, lr: float = 3e-4) -> Trainer:
    tokenizer = AutoTokenizer.from_pretrained(name)

    def collate(examples):
        texts, targets = [e.text for e in examples], [e.target for e in examples]
        batch = tokenizer(texts, text_target=targets, padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = IGNORED
        return batch

    arguments = TrainingArguments(
        out,
        max_steps=steps,  # The stream has no length, so there are no epochs.
        learning_rate=lr,
        logging_steps=10,
        remove_unused_columns=False,
        dataloader_pin_memory=torch.cuda.is_available(),
        report_to="none",
    )
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    trainer = Trainer(model, arguments, collate, train_dataset=genc.load(spec).dataset())
    trainer.train()
    return trainer


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("spec", help="a spec whose targets are strings")
    parser.add_argument("name", help="a model on the hub, or a folder")
    parser.add_argument("out")
    parser.add_argument("--steps", type=int, default=200)
    fine_tune(**vars(parser.parse_args())).save_model()

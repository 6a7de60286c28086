"""`model pretrained` for `seq2seq`, when the model has a decoder of its own."""

import re
from collections.abc import Iterable, Sequence

from torch import Tensor, nn

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.runtime.hub import reset_generation
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.model import Batch, Network
from genc.runtime.models.precision import fast_arithmetic
from genc.runtime.models.tensors import Tensors, distinct, log_probability
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.numerals import numeral, numerals
from genc.runtime.text.words import split

_PADDING = -100  # The library's label for what is not scored.
_PIECES_PER_WORD = 4


class TextToText(Network):
    learning_rate = 5e-4

    def __init__(self, blueprint: Blueprint, hub_model: HubModel) -> None:
        super().__init__(blueprint)
        self.hub_model = hub_model
        self.network = hub_model.network("AutoModelForSeq2SeqLM")
        # A copy, because a configuration may tie it to the input's table where the weights do not.
        output = self.network.get_output_embeddings()
        output.weight = nn.Parameter(output.weight.clone(), requires_grad=False)
        reset_generation(self.network)
        with hub_model.errors():
            self._start = self._start_piece()
            self._write(self._pieces(["a"]), 2)  # Some architectures take more than text.
        if hub_model.has_weights:
            self._check_spelling(blueprint.facts["tokens"], blueprint.facts["gaps"])

    def _start_piece(self) -> int:
        """What the decoder reads first, in training as in writing."""
        settings = self.network.generation_config
        candidates = settings.decoder_start_token_id, settings.bos_token_id, settings.pad_token_id
        return int(next(piece for piece in candidates if piece is not None))

    def _check_spelling(self, tokens: Sequence[str], gaps: Sequence[str]) -> None:
        """Some tokenisers lack `{`, `<` or new lines, and no prediction could ever match."""
        texts = [*tokens, *(f"a{gap}b" for gap in gaps)]
        written = self._texts(self.hub_model.tokenizer(texts).input_ids)
        for text, result in zip(texts, written, strict=True):
            if result.strip() != text:
                plan = self.blueprint.plan
                message = f"the targets hold {text!r}, which `{plan.name}` cannot write"
                fix = "use a model without a decoder, or `frozen = true`: genc's decoder can"
                raise error("unwritable-target", message, plan.at("name"), fix)

    def fine_tuned(self) -> Iterable[nn.Parameter]:
        return self.parameters()

    def batch(self, examples: Sequence[Example]) -> Batch:
        targets = [self._hidden(example.target.strip(), example) for example in examples]
        pieces = self._pieces(targets)
        labels = pieces["input_ids"].masked_fill(pieces["attention_mask"] == 0, _PADDING)
        return Batch(self._inputs(examples), {"labels": labels}, len(examples))

    def _inputs(self, examples: Sequence[Example]) -> Tensors:
        return self._pieces([self._hidden(example.text, example) for example in examples])

    def _pieces(self, texts: list[str]) -> Tensors:
        pieces = self.hub_model.tokenizer(
            texts, padding=True, padding_side="right", return_tensors="pt"
        )
        if (length := pieces.input_ids.shape[1]) > self.hub_model.limit:
            message = f"a text has {length} tokens, and the model takes {self.hub_model.limit}"
            fix = f"shorten the text that starts {max(texts, key=len)[:40]!r}"
            raise error("too-long", message, self.blueprint.plan.at("name"), fix)
        return self.placed({key: pieces[key] for key in ("input_ids", "attention_mask")})

    def forward(self, batch: Batch) -> Tensor:
        labels = batch.targets["labels"]
        previous = nn.functional.pad(labels[:, :-1].clamp(min=0), (1, 0), value=self._start)
        with fast_arithmetic(self):
            logits = self.network(
                **batch.inputs, decoder_input_ids=previous, use_cache=False
            ).logits
        return (log_probability(logits.float(), labels.clamp(min=0)) * (labels != _PADDING)).sum(1)

    def predict_batch(self, examples: Sequence[Example]) -> list[Prediction]:
        limit = min(_PIECES_PER_WORD * self.blueprint.facts["longest"] + 8, self.hub_model.limit)
        texts = self._texts(self._write(self._inputs(examples), limit).tolist())
        return [
            Prediction(example.text, self._revealed(text.strip(), example))
            for example, text in zip(examples, texts, strict=True)
        ]

    def _write(self, inputs: Tensors, limit: int) -> Tensor:
        # T5's cache has as many layers as its encoder, which may have fewer than its decoder.
        config = self.hub_model.config
        fits = getattr(config, "num_decoder_layers", 0) <= getattr(config, "num_layers", 0)
        pieces: Tensor = self.network.generate(
            **inputs, max_new_tokens=limit, decoder_start_token_id=self._start, use_cache=fits
        )
        return pieces

    def _texts(self, rows: Sequence[Sequence[int]]) -> list[str]:
        tokenizer = self.hub_model.tokenizer
        # M2M100 opens every text with a language's code, which it may not count as special.
        added = set(tokenizer("").input_ids) - set(
            tokenizer("", add_special_tokens=False).input_ids
        )
        rows = [[piece for piece in row if piece not in added] for row in rows]
        return [tokenizer.decode(row, skip_special_tokens=True) for row in rows]

    def _placeholders(self, example: Example) -> dict[str, str]:
        """`n1`, `n2`, ... for the numbers of a word problem."""
        found = numerals(split(example.text)).values() if self.blueprint.plan.numbers else ()
        return {number: f"n{place}" for place, number in enumerate(distinct(found), 1)}

    def _hidden(self, text: str, example: Example) -> str:
        if not (names := self._placeholders(example)):
            return text
        words = split(text)
        found = {place: names.get(numeral(word) or "") for place, word in enumerate(words.texts)}
        return words.replacing({place: name for place, name in found.items() if name}).text

    def _revealed(self, text: str, example: Example) -> str:
        numbers = {name: number for number, name in self._placeholders(example).items()}
        return re.sub(r"\bn\d+\b", lambda name: numbers.get(name[0], name[0]), text)

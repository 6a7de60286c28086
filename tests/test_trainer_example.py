import runpy
from pathlib import Path

import pytest

transformers = pytest.importorskip("transformers")
pytest.importorskip("accelerate")

EXAMPLE = Path(__file__).parents[1] / "docs" / "examples" / "trainer.py"
WORDS = ["<pad>", "<unk>", "hot", "cold", "very"]


def save_random_model(folder):
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>")
    tokenizer.save_pretrained(folder)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(WORDS), decoder_start_token_id=0, dropout_rate=0.0, **sizes
    )
    transformers.set_seed(0)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    return tokenizer


def test_the_trainer_learns_from_a_spec(tmp_path):
    spec = tmp_path / "opposites.gen"
    spec.write_text('start = "very"? w:("hot" -> "cold" | "cold" -> "hot") -> w\n')
    tokenizer = save_random_model(tmp_path / "model")
    fine_tune = runpy.run_path(str(EXAMPLE))["fine_tune"]
    model = fine_tune(str(spec), str(tmp_path / "model"), str(tmp_path / "out"), 60, 0.02).model
    inputs = tokenizer(["very hot", "very cold"], return_tensors="pt").to(model.device)
    answers = model.generate(**inputs, max_new_tokens=1)[:, -1]
    assert [WORDS[answer] for answer in answers] == ["cold", "hot"]

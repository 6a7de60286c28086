"""Each family of Hugging Face models trains and comes back from its folder, or is refused."""

import io
import json
import shutil

import pytest
import sentencepiece
import torch
import transformers
from fitting import built
from safetensors.torch import load_file, save_file

from genc.compiler.example import Example, Span
from genc.dsl.diagnostics import GencError
from genc.runtime.models.storage import load_model, save_model

BERT = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2}
BART = {
    "d_model": 16,
    "init_std": 0.3,
    "decoder_start_token_id": 1,
    "forced_eos_token_id": None,
} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 2, "attention_heads": 2, "ffn_dim": 16}.items()
}
ENCODERS = {
    "albert": BERT | {"embedding_size": 8},
    "electra": BERT | {"embedding_size": 8},
    "modernbert": BERT,
    "deberta-v2": BERT | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "mpnet": BERT,
    "xlm-roberta": BERT | {"max_position_embeddings": 34},
    "longformer": BERT | {"attention_window": [4, 4]},
    "distilbert": {"dim": 16, "hidden_dim": 16, "n_layers": 2, "n_heads": 2},
    "xlnet": {"d_model": 16, "d_inner": 16, "n_layer": 2, "n_head": 2},
    "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2},
    "qwen3": BERT | {"num_key_value_heads": 2, "head_dim": 8},
}
WRITERS = {
    "t5": T5,
    "bart": BART,
    "mbart": BART | {"decoder_start_token_id": None},
    "m2m_100": BART,
}
SPANS = [
    Example("the red cat likes Bob", "a", (Span(4, 11, "pet"),)),
    Example("Ann hates dog " * 20, "b", (Span(0, 3, "who"),)),
]
PAIRS = [Example("the red cat", "cat red cat red cat red"), Example("fish", "dog")]


@pytest.fixture
def family(checkpoints, tmp_path):
    """Saves a tiny model of a family, and returns its folder."""

    def save(kind, tokenizer=None, **generation):
        tokenizer = tokenizer or transformers.AutoTokenizer.from_pretrained(checkpoints / "bert")
        ids = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
        entries = (ENCODERS | WRITERS)[kind] | ids | {"bos_token_id": 2}
        size = max(tokenizer.get_vocab().values()) + 120  # M2M100 adds one for each language.
        config = transformers.AutoConfig.for_model(kind, vocab_size=size, **entries)
        auto = transformers.AutoModelForSeq2SeqLM if kind in WRITERS else transformers.AutoModel
        torch.manual_seed(0)
        network = auto.from_config(config)
        if generation:
            network.generation_config.update(**generation)
        network.save_pretrained(tmp_path / kind)
        tokenizer.save_pretrained(tmp_path / kind)
        return str(tmp_path / kind)

    return save


def check(model, examples, folder, steps=3):
    """Training raises the likelihood, and the saved model is the trained one."""
    before = model.eval()(model.batch(examples)).sum()
    optimizer = torch.optim.Adam(model.parameter_groups(1e-2 if steps > 3 else 1e-4))
    for _ in range(steps):
        optimizer.zero_grad()
        (-model(model.batch(examples)).sum()).backward()
        optimizer.step()
    after = model(model.batch(examples))
    assert after.sum() > before
    assert torch.allclose(after[:1], model(model.batch(examples[:1])), atol=1e-3)
    assert model.train()(model.batch(examples)).isfinite().all()
    save_model(model, folder)
    loaded = load_model(folder)
    assert torch.allclose(loaded(loaded.batch(examples)), after, atol=1e-4)
    assert loaded.predict(examples) == model.predict(examples)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("kind", [*ENCODERS, *WRITERS])
def test_as_an_encoder(family, kind, tmp_path):
    name = family(kind)
    uses = {
        "fewer layers": {"model": "pretrained", "name": name, "layers": 1},
        "frozen": {"model": "pretrained", "name": name, "frozen": True},
        "word vectors": {"embeddings": name},
    }
    for use, entries in uses.items():
        check(built("classify", SPANS, **entries), SPANS, tmp_path / use)


@pytest.mark.parametrize("kind", WRITERS)
def test_with_its_own_decoder_and_none_of_its_habits(family, kind, tmp_path):
    name = family(kind, no_repeat_ngram_size=2, min_length=12, forced_bos_token_id=5)
    model = built("seq2seq", PAIRS, model="pretrained", name=name, layers=1)
    check(model, PAIRS, tmp_path / "saved", steps=80)
    assert model.predict(PAIRS) == PAIRS


def m2m100_tokenizer(folder):
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the red cat", "fish dog a b"]),
        model_writer=trained,
        model_type="char",
        minloglevel=2,
    )
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *"▁abcdefghiorst"]
    (folder / "spm").write_bytes(trained.getvalue())
    (folder / "vocab").write_text(json.dumps({piece: n for n, piece in enumerate(pieces)}))
    return transformers.M2M100Tokenizer(str(folder / "vocab"), str(folder / "spm"))


@pytest.mark.parametrize(
    ("kind", "tokenizer"),
    [("t5", lambda folder: transformers.ByT5Tokenizer()), ("m2m_100", m2m100_tokenizer)],
)
def test_a_tokeniser_without_offsets_serves_only_seq2seq(family, kind, tokenizer, tmp_path):
    name = family(kind, tokenizer(tmp_path))
    check(built("seq2seq", PAIRS, model="pretrained", name=name), PAIRS, tmp_path / "saved")
    for entries in {"model": "pretrained", "name": name}, {"embeddings": name}:
        with pytest.raises(GencError, match="cannot say which word"):
            built("classify", SPANS, **entries)


def test_a_model_of_something_other_than_text_is_refused(checkpoints, tmp_path):
    transformers.ViTModel(transformers.ViTConfig(**BERT)).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(checkpoints / "bert").save_pretrained(tmp_path)
    with pytest.raises(GencError, match="cannot load the model"):
        built("classify", SPANS, model="pretrained", name=str(tmp_path))


def test_a_folder_without_its_tokeniser_is_refused(checkpoints, tmp_path):
    shutil.copytree(checkpoints / "bert", tmp_path / "m", ignore=shutil.ignore_patterns("tok*"))
    with pytest.raises(GencError, match="tokeniser"):
        built("classify", SPANS, model="pretrained", name=str(tmp_path / "m"))


def test_weights_that_are_views_of_one_buffer_are_saved(checkpoints, tmp_path):
    """As cuDNN leaves an LSTM's. T5's tables are tied as well."""
    model = built("classify", SPANS, model="pretrained", name=str(checkpoints / "t5"), frozen=True)
    weights = list(model.encoder.reader.parameters())
    buffer = torch.nn.utils.parameters_to_vector(weights).detach()
    torch.nn.utils.vector_to_parameters(buffer, weights)
    assert len({weight.untyped_storage().data_ptr() for weight in weights}) == 1
    check(model, SPANS, tmp_path)


def test_word_vectors_load_under_their_name_in_format_1(checkpoints, tmp_path):
    model = built("classify", SPANS, embeddings=str(checkpoints / "bert")).eval()
    save_model(model, tmp_path)
    path = tmp_path / "model.safetensors"
    weights = {k.replace("word_vectors", "lexicon"): v.clone() for k, v in load_file(path).items()}
    assert "encoder.lexicon.table" in weights
    save_file(weights, path)
    loaded = load_model(tmp_path)
    assert torch.equal(loaded(loaded.batch(SPANS)), model(model.batch(SPANS)))

"""Tiny models with random weights and a mock endpoint, so that no test needs a network."""

import os
from string import ascii_lowercase, digits

import pytest
import torch
from support.chat import ChatServer


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

    characters = ascii_lowercase + ascii_lowercase.upper() + digits + "+-.?"
    pieces = ["[PAD]", "[END]", "[UNK]", "[MASK]", *characters, *(f"##{c}" for c in characters)]
    pieces += ["the", "red", "blue", "cat", "dog", "Ann", "Bob", "likes", "hates", "fish", "rice"]
    cutter = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    cutter.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    cutter.decoder = decoders.WordPiece()
    cutter.post_processor = processors.TemplateProcessing("$A [END]", special_tokens=[("[END]", 1)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=cutter,
        pad_token="[PAD]",
        eos_token="[END]",
        unk_token="[UNK]",
        mask_token="[MASK]",
    )
    bert = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=34,
    )
    t5 = transformers.T5Config(
        vocab_size=len(pieces),
        d_model=32,
        d_kv=8,
        d_ff=32,
        num_layers=1,
        num_heads=4,
        dropout_rate=0.0,
        decoder_start_token_id=0,
    )
    torch.manual_seed(0)
    networks = {
        "bert": transformers.BertForMaskedLM(bert),
        "t5": transformers.T5ForConditionalGeneration(t5),
    }
    # As in Flan-T5, the output table is not the input's, whatever the configuration says.
    networks["t5"].lm_head.weight = torch.nn.Parameter(torch.randn(len(pieces), 32))
    folder = tmp_path_factory.mktemp("checkpoints")
    for name, network in networks.items():
        network.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


@pytest.fixture
def chat(monkeypatch, tmp_path):
    """A mock endpoint, an empty cache, and none of the developer's own settings."""
    for name in [name for name in os.environ if name.startswith(("GENC_LLM_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("genc.runtime.cache.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    with ChatServer() as server:
        yield server

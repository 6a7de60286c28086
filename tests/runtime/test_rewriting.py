import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genc.dsl.diagnostics import GencError
from genc.dsl.source import Source
from genc.runtime.endpoint import Reply
from genc.runtime.rewriting import language_models, suggesting
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text, link_program

FLIGHT = """
start = "Well," s:paraphrase_with("m", flight)@request "thanks"@polite -> s
flight = "fly 2 of us from" ("San" "Jose"@saint)@from "to" "Oslo"@to -> "Fly"
"""
WRITTEN = "Well, fly 2 of us from San Jose to Oslo thanks"


@pytest.fixture(autouse=True, scope="module")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setattr("genc.runtime.cache.user_cache_path", lambda name: folder)
        patch.delenv("GENC_LLM_URL", raising=False)
        yield folder


def sampler(rules, name="spec.gen", **options):
    return Sampler(link_program(compile_text(Source(name, f"use std.neural\n{rules}"))), **options)


@pytest.fixture
def answer(monkeypatch, private_cache):
    """Puts a function in the language model's place, and returns the batches that it is asked."""

    def install(suggest):
        batches = []

        def model(source, prompts):
            batches.append(list(prompts))
            return [suggest(prompt) for prompt in prompts]

        for path in private_cache.iterdir():
            path.unlink()
        for action in language_models.ACTIONS:
            monkeypatch.setitem(language_models.ACTIONS, action, model)
        return batches

    return install


def marked(example):
    return [(span.label, example.text[span.start : span.end]) for span in example.spans]


def test_spans_numbers_and_the_target_survive(answer):
    batches = answer(lambda prompt: ["to Y, from X, for 17"])
    (example,) = sampler(FLIGHT).draw(1, 0)
    assert batches == [["fly 17 of us from X to Y"]]
    assert (example.text, example.target) == ("Well, to Oslo, from San Jose, for 2 thanks", "Fly")
    assert marked(example) == [
        ("request", "to Oslo, from San Jose, for 2"),
        ("to", "Oslo"),
        ("from", "San Jose"),
        ("saint", "Jose"),
        ("polite", "thanks"),
    ]


@pytest.mark.parametrize(
    "suggestion",
    [
        "17 to Y",
        "17 from X to Y to Y",
        "17 from X to Y or Z",
        "seventeen from X to Y",
        "17 from X to Y at 9",
        "17 from X to Y at nine",
        "don't fly 17 from X to Y",
        "",
    ],
)
def test_a_rewrite_that_loses_or_adds_something_is_dropped(answer, suggestion):
    answer(lambda prompt: [suggestion])
    (example,) = sampler(FLIGHT).draw(1, 0)
    assert example.text == WRITTEN
    assert [label for label, _ in marked(example)] == ["request", "from", "saint", "to", "polite"]


def test_nested_marks_keep_every_span_whatever_the_order_of_words(answer):
    def shuffled(prompt):
        words = prompt.split()
        return [" ".join(random.Random(n).sample(words, len(words))) for n in range(3)]

    answer(shuffled)
    rules = """
start = part{1,3}
part = [4] word | paraphrase_with("m", parts)
parts = part part part
word = "go" | "X" | "New York"@city | between(-5, 5) | "ß"@letter & "s"
"""
    rewriting, plain = sampler(rules), sampler(rules, rewrites=False)

    @given(st.integers())
    def check(seed):
        for new, old in zip(rewriting.draw(4, seed), plain.draw(4, seed), strict=True):
            assert sorted(marked(new)) == sorted(marked(old))
            assert sorted(new.text.split()) == sorted(old.text.split())
            assert list(new.spans) == sorted(new.spans, key=lambda span: span.start)

    check()
    assert [e.text for e in rewriting.draw(50, 0)] != [e.text for e in plain.draw(50, 0)]


def test_a_gap_is_filled_from_its_context(answer):
    batches = answer(lambda prompt: ["good", "splendid"])
    rules = 'start = "the food was" fill_with("m", "good")@opinion "here"@place'
    (example,) = sampler(rules).draw(1, 0)
    assert batches == [[f"the food was {language_models.BLANK} here"]]
    assert marked(example) == [("opinion", "splendid"), ("place", "here")]


def test_calls_are_batched_and_cached_and_a_seed_gives_one_stream(answer):
    batches = answer(lambda prompt: [f"please {prompt}", f"{prompt} now"])
    rules = 'start = paraphrase_with("m", order)\norder = ("buy" | "sell") between(1, 999)'
    first = sampler(rules).draw(200, 0)
    assert sampler(rules).draw(20, 0) == first[:20]
    assert batches == [["buy 17", "sell 17"]]
    assert {example.text.endswith("now") for example in first} == {True, False}


def test_whether_to_rewrite_is_a_site_in_the_trace(answer):
    answer(lambda prompt: ["hello"])
    drawing = sampler('start = paraphrase("hi")')
    (site,) = drawing.program.sites
    outcomes = {(example.text, *example.trace) for example in drawing.draw(50, 0)}
    assert outcomes == {("hi", site.offset), ("hello", site.offset + 1)}


def test_check_needs_neither_torch_nor_a_model(tmp_path):
    (tmp_path / "a.gen").write_text(f"use std.neural\n{FLIGHT}")
    code = "import sys; from genc.cli.main import main; sys.exit(main() or 'torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code, "check", "a.gen"], cwd=tmp_path).returncode == 0
    )


def test_a_real_model_beside_the_spec_fills_a_gap(checkpoints):
    rules = 'start = "the" fill_with("bert", "red")@colour "cat"'
    examples = sampler(rules, str(checkpoints / "spec.gen")).draw(20, 0)
    words = {text for example in examples for _, text in marked(example)}
    assert words - {"red"}
    assert {example.text for example in examples} == {f"the {word} cat" for word in words}


def test_real_paraphrases_do_not_depend_on_the_batch(checkpoints):
    texts, source = ["the cat", "Ann likes the red dog", "cat " * 300], str(checkpoints / "t5")
    together = language_models.paraphrases(source, texts)
    assert together == [language_models.paraphrases(source, [text])[0] for text in texts]
    assert [len(answers) for answers in together] == [4, 4, 0]


def test_a_model_that_cannot_fill_gaps(checkpoints):
    with pytest.raises(GencError, match="cannot load the model"):
        sampler('start = fill_with("t5", "red")', str(checkpoints / "spec.gen")).draw(1, 0)


@pytest.mark.parametrize("declared", [True, False])
def test_a_chat_model_opens_once_and_ends_its_turn_in_its_own_way(tmp_path, declared):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = ["<unk>", "<s>", "</s>", "<turn>", "user", "bot", "hello", "a", "b", "c", "d", "e"]
    cutter = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    cutter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    cutter.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    cutter.add_special_tokens(["<turn>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=cutter, bos_token="<s>", eos_token="</s>", unk_token="<unk>"
    )
    tokenizer.chat_template = (
        "<s> {% for m in messages %}user {{ m.content }} <turn> {% endfor %}bot"
    )
    sizes = {"n_embd": 12, "n_layer": 0, "n_head": 1, "vocab_size": 12}
    config = transformers.GPT2Config(**sizes, eos_token_id=2, tie_word_embeddings=False)
    network = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    # Without layers, each word decides the next: "bot", "hello", "<turn>".
    network.transformer.wte.weight.copy_(torch.eye(12))
    network.transformer.wpe.weight.zero_()
    network.lm_head.weight.zero_()[[6, 3], [5, 6]] = 9
    network.generation_config.update(eos_token_id=[2, 3] if declared else 2, min_new_tokens=9)
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert language_models._request(tokenizer, "a").count(1) == 1
    assert [found[0] for found in language_models.paraphrases(str(tmp_path), ["a", "b c"])] == [
        "hello",
        "hello",
    ]


@pytest.mark.parametrize("label", ['"neural:fill:" + "other/model"', '"neural:"'])
def test_a_label_that_looks_like_a_mark_loads_no_model(answer, label):
    batches = answer(lambda prompt: ["b"])
    with pytest.raises(GencError, match="reserved-label"):
        sampler(f'start = "a"@({label})').draw(1, 0)
    assert batches == []


def test_the_name_of_a_model_may_be_computed(answer):
    answer(lambda prompt: ["b"])
    (example,) = sampler('const m = "m"\nstart = fill_with(m, "a")').draw(1, 0)
    assert example.text == "b"


def test_the_environments_endpoint_paraphrases_and_says_so(chat, answer, monkeypatch, caplog):
    monkeypatch.setenv("GENC_LLM_URL", chat.url)
    monkeypatch.setenv("GENC_LLM_MODEL", "big")
    suggesting._shared_endpoint.cache_clear()
    local = answer(lambda prompt: ["locally"])
    chat.say('Here X is kept.\n```json\n["head for X", "leave"]\n```')
    rules = 'start = paraphrase(trip) | paraphrase_with("m", "hi")\n'
    rules += 'trip = "go to" ("Oslo" | "Lima")@city'
    examples = sampler(rules).draw(200, 0) + sampler(rules).draw(200, 1)
    trips = {f"{verb} {city}" for verb in ("go to", "head for") for city in ("Oslo", "Lima")}
    assert {example.text for example in examples} == {*trips, "locally"}
    assert (len(chat.requests), local) == (1, [["hi"]])
    assert chat.sent().endswith("go to X")
    assert [chat.url in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("text", ["I have kept X once.", '["go X", "head for X', '[["go X"]]', ""])
def test_a_reply_that_is_no_list_of_texts_gives_no_paraphrase(text):
    assert suggesting._paraphrases(Reply(text, True)) == []

"""The readers of the public benchmarks, on tiny files in the same formats."""

import json

import pytest

from genc.compiler.example import Example, Span
from genc.runtime.data.datasets import find_benchmark


@pytest.fixture
def read(tmp_path):
    def read(name, files, split, **options):
        benchmark = find_benchmark(name)
        for file in benchmark.files:
            for ending, content in files.items():
                if file.path.endswith(ending):
                    (tmp_path / file.path).parent.mkdir(parents=True, exist_ok=True)
                    text = content if isinstance(content, str) else json.dumps(content)
                    (tmp_path / file.path).write_bytes(text.encode())
        return benchmark.read(tmp_path, split, **options)

    return read


@pytest.mark.parametrize("name", ["ai2", "illinois", "commoncore"])
def test_word_problems_follow_their_folds(read, name):
    problems = [
        {"iIndex": 7, "sQuestion": " 10 and 2.05, twice? ", "lEquations": ["X=((10.0+2.05)*2.0)"]},
        {"iIndex": 3, "sQuestion": "9 less 4?", "lEquations": ["X=(9.0-4.0)"]},
        {"iIndex": 0, "sQuestion": "8 among 2?", "lEquations": ["X=(8.0/2.0)"]},
    ]
    files = {"questions.json": problems, "dev/fold1.txt": "7\n", "dev/fold0.txt": "3\n"}
    files["test/fold0.txt"] = "0\n"
    assert read(name, files, "train") == [Example("10 and 2.05, twice?", "(10 + 2.05) * 2")]
    assert read(name, files, "dev") == [Example("9 less 4?", "9 - 4")]
    assert read(name, files, "test") == [Example("8 among 2?", "8 / 2")]


OPINIONS = [
    {"target_entity": "LOCATION1", "aspect": "price", "sentiment": "Negative"},
    {"target_entity": "LOCATION2", "aspect": "dining", "sentiment": "Positive"},
]
SENTIHOOD = {".json": [{"text": f"  sentence {n}", "opinions": OPINIONS} for n in range(5)]}


def test_sentihood_thins_out_all_but_test(read):
    thinned = read("sentihood", SENTIHOOD, "train", every=2)
    assert [example.text for example in thinned] == ["sentence 0", "sentence 2", "sentence 4"]
    assert len(read("sentihood", SENTIHOOD, "dev", every=2)) == 3
    assert len(read("sentihood", SENTIHOOD, "test", every=2)) == 5


def test_sentihood_can_keep_the_published_aspects(read):
    price, dining = ("LOCATION1", "price", "Negative"), ("LOCATION2", "dining", "Positive")
    assert read("sentihood", SENTIHOOD, "test")[0].target == [price, dining]
    assert read("sentihood", SENTIHOOD, "test", aspects=4)[0].target == [price]


def test_semeval_turns_tags_into_spans(read):
    record = '1\t"A "<e1>tea pot</e1>" of <e2>clay</e2>."\r\nOther\r\nComment: 2\t"no"\r\n\r\n'
    files = {"TRAIN_FILE.TXT": record * 2, "TEST_FILE_FULL.TXT": record}
    example = Example('A "tea pot" of clay.', "Other", (Span(3, 10, "e1"), Span(15, 19, "e2")))
    assert read("semeval", files, "train") == [example, example]
    assert read("semeval", files, "test") == [example]
    assert read("semeval", files, "dev") is None


def story(who):
    return (
        f"1 {who} went to the attic.\n2 Where is {who}? \tattic\t1\n"
        f"3 {who} went to the shed.\n4 Where is {who}? \tshed\t3\n"
    )


def test_a_babi_question_follows_the_statements_before_it(read):
    assert read("babi", {"facts_test.txt": story("Ida")}, "test", task=2) == [
        Example("Ida went to the attic. Where is Ida?", "attic"),
        Example("Ida went to the attic. Ida went to the shed. Where is Ida?", "shed"),
    ]


def test_babi_takes_dev_from_the_stories_allowed(read):
    files = {".txt": "".join(map(story, "ABCDEFG"))}
    tellers = {
        split: {example.text[0] for example in read("babi", files, split, stories=6)}
        for split in ("train", "dev", "test")
    }
    assert tellers == {"train": set("ABCDF"), "dev": {"E"}, "test": set("ABCDEFG")}


DIALOGUE = """\
1 <SILENCE>\tHello , how may I help ?
2 martian food\tapi_call martian R_location R_price
3 api_call no result
4 <SILENCE>\tSorry there is no martian restaurant in the north of town
5 thai\tapi_call thai R_location R_price
6 lotus R_cuisine thai
7 <SILENCE>\tlotus is a nice restaurant in the north of town serving thai food
8 bye\t you are welcome

"""


def test_dstc2_asks_for_each_act_after_the_last_turns(read):
    assert read("dstc2", {".txt": DIALOGUE}, "train", turns=2) == [
        Example("hello martian food", "api_call"),
        Example("hello martian food | api_call no_result silence", "sorry_area"),
        Example("api_call no_result silence | sorry_area thai", "api_call"),
        Example("sorry_area thai | api_call silence", "offer_area_food"),
        Example("api_call silence | offer_area_food bye", "goodbye"),
    ]


def test_dstc2_asks_for_each_reply_given_the_best_result_so_far(read):
    results = "lotus R_cuisine thai\n6 lotus R_rating 10\n6 siam R_cuisine thai\n6 siam R_rating 9"
    dialogue = DIALOGUE.replace("lotus R_cuisine thai", results).replace(
        "bye\t you are welcome", "phone\tIt is lotus_phone\n9 sushi\tapi_call sushi\n10 hm\tSorry"
    )
    examples = read("dstc2", {".txt": dialogue}, "train", turns=1, replies=True)
    assert [example.text.split(" | ")[0] for example in examples] == [
        *["found nothing"] * 4,
        *["found lotus thai"] * 3,
        "found nothing",
    ]
    assert examples[0] == Example("found nothing | start: silence", "Hello , how may I help ?")
    assert examples[1].text == "found nothing | Hello: martian food"
    assert examples[5].target == "It is lotus-phone"


def test_dstc2_keeps_all_test_dialogues(read):
    sizes = [len(read("dstc2", {".txt": DIALOGUE * 3}, s, dialogues=1)) for s in ("dev", "test")]
    assert sizes == [5, 15]

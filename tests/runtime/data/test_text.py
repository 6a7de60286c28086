from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genc.compiler.example import Example, Span
from genc.runtime.text.forms import comparison_key, in_nfc


@pytest.mark.parametrize("words", [("về", "Hà Nội", "nhé"), ("내일", "서울", "가요")])
def test_spans_move_to_nfc_and_back(words):
    def example(form):
        before, city, after = (normalize(form, word) for word in words)
        span = Span(len(before) + 1, len(before) + 1 + len(city), "city")
        return Example(f"{before} {city} {after}", "go", (span,))

    composed, back = in_nfc(example("NFD"))
    assert composed == example("NFC")
    assert back(composed.spans[0]) == example("NFD").spans[0]


@given(
    st.text("ae \u0301\u0323\u0308\u1100\u1161\u11a8\u212b\u0958\u0b47\u0b3e\u0f73é", min_size=1)
)
def test_any_text_comes_out_in_nfc(text):
    composed, back = in_nfc(Example(text, None, (Span(0, len(text), "all"),)))
    assert composed.text == normalize("NFC", text)
    assert composed.spans == (Span(0, len(composed.text), "all"),)
    assert back(composed.spans[0]) == Span(0, len(text), "all")


@pytest.mark.parametrize(
    "texts",
    [
        ("Where's my card?", "wheres my card", "WHERE ’S MY  CARD !!"),
        ("café", "cafe\u0301", "ＣＡＦÉ."),
        ("check-in at 5.", "check in at 5", "(Checkin at 5)"),
        ("3 - 4", "3-4", "3 − 4"),
        ("1  2", "1 2", "1\t2", "1, 2"),
        ("1,000.", "1,000"),
        ("İzmir", "izmir", "IZMIR"),
        ("covid-19", "covid 19"),
        ("予約、お願い。", "予約お願い"),
    ],
)
def test_copies_share_a_key(texts):
    assert len(set(map(comparison_key, texts))) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ("3 + 4", "3 - 4", "3 * 4", "3 / 4", "3 4", "34", "3.4", "3:4", "3 = 4"),
        ("add -5", "add 5", "add .5", "add 5%", "add $5"),
        ("x - y", "x * y", "x y"),
        ("(1 + 2) * 3", "1 + 2 * 3", "1 + (2 * 3)"),
        ("C", "C#", "C++"),
        ("ok 👍", "ok 👎"),
        ("?", "!", ""),
        ("má", "mà", "ma"),
    ],
)
def test_signs_with_a_meaning_tell_texts_apart(texts):
    assert len(set(map(comparison_key, texts))) == len(texts)

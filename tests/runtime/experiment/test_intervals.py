import pytest
from scipy.stats import ttest_rel

from genc.runtime.experiment.intervals import verdicts


def test_the_interval_is_that_of_a_paired_t_test():
    scores = {"fixed": [0.2, 0.5, 0.8, 0.4], "tuned": [0.25, 0.53, 0.84, 0.44]}
    [verdict] = verdicts(scores)
    low, high = ttest_rel(scores["tuned"], scores["fixed"]).confidence_interval()
    assert verdict.difference.margin == pytest.approx((high - low) / 2)
    assert verdict.text == "tuned beats fixed by 4.0 ± 1.3"


@pytest.mark.parametrize(
    ("tuned", "fixed", "text"),
    [
        ([0.5, 0.5], [0.7, 0.71], "fixed beats tuned by 20.5 ± 6.4"),
        ([0.9, 0.5], [0.5, 0.6], "no clear difference between tuned and fixed (15.0 ± 317.7)"),
        ([1.0, 1.0], [1.0, 1.0], "no clear difference between tuned and fixed (0.0 ± 0.0)"),
        ([0.9], [0.5], "tuned is 40.0 ahead of fixed in a single repeat"),
    ],
)
def test_wording(tuned, fixed, text):
    assert [verdict.text for verdict in verdicts({"fixed": fixed, "tuned": tuned})] == [text]


def test_every_arm_meets_the_baselines():
    found = verdicts({arm: [0.5] for arm in ("genere", "real", "fixed", "auto")})
    assert [(verdict.arm, verdict.against) for verdict in found] == [
        ("auto", "genere"),
        ("auto", "fixed"),
        ("auto", "real"),
        ("genere", "fixed"),
        ("genere", "real"),
        ("fixed", "real"),
    ]

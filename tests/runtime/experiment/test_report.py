"""`format1/` was written by genc 0.1. Every later release must open it as it is."""

import json
from pathlib import Path

import pytest

import genc
from genc.runtime.experiment.page import page

STORED = Path(__file__).with_name("format1")


def test_a_stored_report_opens():
    report = genc.Report.load(STORED)
    assert (report.metric, report.arms["tuned"].test) == ("accuracy", [1.0])
    assert repr(report).split("\n")[1].split()[:2] == ["tuned", "100.0"]
    assert "<td>100.0</td>" in report._repr_html_()
    assert "After tuning" in page(report)


def test_a_stored_model_predicts():
    predicted = genc.Trained(STORED).predict(["very good", "bad"])
    assert [example.target for example in predicted] == ["good", "bad"]


def test_a_stored_spec_samples():
    targets = {example.target for example in genc.load(STORED / "tuned.gen").sample(200)}
    assert targets == {"good", "bad"}


@pytest.mark.parametrize(
    ("content", "expected"), [({"format": 2}, "later release"), ({"format": 1}, "bad-run")]
)
def test_other_reports_are_refused(tmp_path, content, expected):
    (tmp_path / "report.json").write_text(json.dumps(content))
    with pytest.raises(genc.GencError, match=expected):
        genc.Report.load(tmp_path)

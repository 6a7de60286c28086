from genc.runtime.experiment.report import FORMAT, Arm, Report
from genc.runtime.experiment.summary import findings


def report(**fields):
    return Report(format=FORMAT, metric="f1", scored_on="dev", spec="a.gen", overrides=[], **fields)


def arm(*dev, **fields):
    return Arm(test=[], dev=list(dev), seconds=[1.0] * len(dev), **fields)


def test_a_dropped_generator_is_reported():
    [finding] = findings(report(arms={"tuned": arm(0.5, 0.6, gave_up=[True, False])}))
    assert finding.startswith("tuned dropped the generator in 1 of 2 repeats")


def test_a_sweep_names_no_winner_among_equals():
    def sweep(*scores):
        points = [
            report(arms={"real": arm(s)}, settings={"n": str(n)}) for n, s in enumerate(scores)
        ]
        return list(findings(report(arms={}, points=points)))

    assert sweep(0.5, 0.5) == ["real has the same dev score at every point"]
    assert sweep(0.7, 0.5, 0.7) == ["real is best on dev at n=0 and at n=2"]

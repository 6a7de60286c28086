"""What the grammar itself makes of labelled texts."""

from collections.abc import Iterator, Sequence

from genc.compiler.example import Example
from genc.runtime.inference.agreement import Agreement
from genc.runtime.inference.parser import Parser
from genc.runtime.inference.replaying import Readings, readings_of
from genc.runtime.sampling.sampler import Sampler

_LONGEST_PARSED = 300
_MOST_STEPS = 200_000


def parsed(
    parser: Parser, agreement: Agreement, examples: Sequence[Example]
) -> Iterator[Readings | None]:
    """For the first examples, until the steps run out. None where the parser cannot tell."""
    sampler, steps = Sampler(parser.program, rewrites=False), 0
    for example in examples:
        if steps > _MOST_STEPS:
            return
        ways: Readings = []
        is_sure = len(example.text) <= _LONGEST_PARSED
        # Grammars are often written in lower case, and without a full stop.
        spellings = dict.fromkeys([example.text, example.text.lower().rstrip(" .?!")])
        for text in spellings if is_sure else ():
            chart = parser.try_parse(text)
            steps += chart.steps + len(chart.attempts) if chart else _MOST_STEPS // 4
            is_sure = is_sure and bool(chart and not chart.opaque and not chart.root)
            if chart and chart.root:
                found, asked = readings_of(sampler, chart.root), agreement.question(example)
                if ways := [way for way in found if agreement.question(way[1]) == asked]:
                    break
        yield ways if ways or is_sure else None

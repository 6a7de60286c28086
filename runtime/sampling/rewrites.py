"""What happens to examples after they are drawn. It is sampling's only tie to `std.neural`."""

from collections.abc import Callable

from genc.compiler.example import Traced
from genc.compiler.program import Program
from genc.runtime.rewriting.marks import makes_marks, unmarked

Finish = Callable[[list[Traced], int | str], list[Traced]]
"""Takes examples and the random seed that they were drawn from."""


def finisher(program: Program, rewrites: bool) -> Finish:
    """With `rewrites`, a language model replaces the marked text. Without, only the marks go."""
    has_marks = makes_marks(program)

    def finish(examples: list[Traced], random_seed: int | str) -> list[Traced]:
        if has_marks and rewrites:
            from genc.runtime.rewriting.replacing import rewrite  # Slow to import.

            rewrite(examples, random_seed, program.grammar)
        return unmarked(examples) if has_marks else examples

    return finish

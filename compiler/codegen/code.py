"""Lines of Python code, being written."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Code:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.temporaries = 0
        """How many are in use. Branches share them, so that frames stay small."""

    def add(self, line: str) -> None:
        self.lines.append(line)

    def temporary(self) -> str:
        self.temporaries += 1
        return f"t{self.temporaries}"

    def assign(self, code: str) -> str:
        """A name that holds the value of `code`."""
        self.add(f"{(name := self.temporary())} = {code}")
        return name

    @contextmanager
    def aside(self, lines: list[str] | None = None) -> Iterator[list[str]]:
        """Write to another list of lines for a while."""
        around, self.lines = self.lines, [] if lines is None else lines
        yield self.lines
        self.lines = around

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        with self.aside() as body:
            yield
        self.nest(header, body)

    def nest(self, header: str, body: Sequence[str]) -> None:
        self.lines += [f"{header}:", *(f" {line}" for line in body)]

    def switch(self, index: str, branches: Sequence[Sequence[str]], first: int = 0) -> None:
        """Run the branch at `index`. A balanced tree of `if`s finds it in logarithmic time."""
        if len(branches) == 1:
            self.lines += branches[0]
            return
        half = len(branches) // 2
        with self.block(f"if {index} < {first + half}"):
            self.switch(index, branches[:half], first)
        with self.block("else"):
            self.switch(index, branches[half:], first + half)

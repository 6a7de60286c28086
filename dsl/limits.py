"""The sizes past which genc refuses a spec. `docs/language.md` lists them."""

SPEC_CHARACTERS = 8_000_000
FILE_BYTES = 1 << 30
NESTING = 50
"""Groups, brackets and operators inside one another, or files that use one another."""
DEPTH = 200
"""Rules inside one another; a deeper example is redrawn."""
ATTEMPTS = 1_000
"""Failures in a row of a `where`, or of an example that is too deep."""
ELEMENTS = 1_000_000
"""The length of a list that a spec computes, and a repeat count."""
CHARACTERS = 1_000_000
"""The length of an example, or of a string that a spec computes."""
DIGITS = 4_000
STEPS = 5_000_000
"""Draws, calls and elements visited, for one example or one constant."""
SEED_SIZE = 256
LEARNT_RANGE = 10_000
"""A `between` or a repeat with more outcomes stays uniform."""
PHRASE = 500
"""The length of what `plural` and `article` inflect."""

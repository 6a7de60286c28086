"""What a module in this package says about a public benchmark."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from attrs import frozen

from genc.compiler.example import Example

Split = Literal["train", "dev", "test"]


@frozen
class Download:
    path: str
    """Where the file lies, relative to the data folder."""
    url: str
    sha256: str


@frozen(kw_only=True)
class Benchmark:
    name: str
    about: str
    credit: str
    files: Sequence[Download]
    read: Callable[..., list[Example] | None]
    """`read(data_folder, split, *, option: type = default, ...)`; None for a split it lacks.

    Its keyword-only parameters are the options of `dataset(...)`, checked by their annotations.
    """


def on_github(
    repository: str, commit: str, there: str, here: str, checksums: Mapping[str, str]
) -> list[Download]:
    """Files of the folder `there` at a pinned commit, to keep under the same names in `here`."""
    base = f"https://raw.githubusercontent.com/{repository}/{commit}/{there}".rstrip("/")
    return [Download(f"{here}/{name}", f"{base}/{name}", sha) for name, sha in checksums.items()]

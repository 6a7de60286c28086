"""What a tuner or a training loop saves in order to resume."""

from typing import Any

State = dict[str, Any]

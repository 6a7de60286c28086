"""Tuning rules. To add one, subclass `Rule`, and name it here and in `Method`."""

from genc.compiler.plans.training import Method
from genc.runtime.learning.rules.align import Align
from genc.runtime.learning.rules.auto import Auto
from genc.runtime.learning.rules.genere import Genere
from genc.runtime.learning.rules.realism import Realism
from genc.runtime.learning.rules.rule import Rule, Setting

__all__ = ["RULES", "Rule", "Setting"]

RULES: dict[Method, type[Rule]] = {
    "auto": Auto,
    "align": Align,
    "genere": Genere,
    "blackbox": Genere,
    "realism": Realism,
    "none": Rule,
}

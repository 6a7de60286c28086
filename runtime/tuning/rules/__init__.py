"""The published methods, which move the generator while the model trains.

To add one, subclass `Online`, and name it here and in `Method`.
"""

from genc.compiler.plans.training import Method
from genc.runtime.tuning.rules.align import Align
from genc.runtime.tuning.rules.genere import Genere
from genc.runtime.tuning.rules.online import Online
from genc.runtime.tuning.rules.realism import Realism

ONLINE: dict[Method, type[Online]] = {
    "genere": Genere,
    "blackbox": Genere,
    "realism": Realism,
    "align": Align,
}

"""What models from other programs' files have in common: ids, plans, results and decks."""

from covey.imported._errors import UnsupportedError
from covey.imported._model import ImportedModel
from covey.imported._plan import ModelPlan
from covey.imported._result import ModelResult

__all__ = ["ImportedModel", "ModelPlan", "ModelResult", "UnsupportedError"]

"""Questions. Each module has one kind, and `templates/questions` has its template."""

from .base import Question
from .battery import Battery
from .choice import SingleChoice
from .label import LabelQuestion
from .multiple import MultipleChoice
from .number import NumberQuestion, Slider
from .scale import Scale
from .text import TextQuestion
from .words import MarkedWords

QUESTION_KINDS: dict[str, type[Question]] = {
    "label": LabelQuestion,
    "scale": Scale,
    "text": TextQuestion,
    "choice": SingleChoice,
    "multiple": MultipleChoice,
    "number": NumberQuestion,
    "slider": Slider,
    "battery": Battery,
    "words": MarkedWords,
}

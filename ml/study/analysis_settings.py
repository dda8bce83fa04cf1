"""The study file's `[analysis]` table."""

from ..data.responses import Weight
from ..settings import Settings


class AnalysisSettings(Settings):
    weight: Weight = "people"

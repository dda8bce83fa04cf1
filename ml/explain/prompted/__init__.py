"""The methods in which a language model writes its own explanation.

What it writes is a plausible account, which need not be why it answered as it did.
"""

from .reasoning import Reasoning
from .self_explain import SelfExplain
from .self_highlight import SelfHighlight

__all__ = ["Reasoning", "SelfExplain", "SelfHighlight"]

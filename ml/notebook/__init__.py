"""The names of `import secondguess`, for notebooks and scripts.

Nothing here imports Django or torch. Whatever needs a database is done by a command in another
process, or by a server.
"""

from ..errors import InputError
from .built import BuiltStudy, ServerError
from .local import LocalStudy
from .power import PowerReport
from .preview import InlinePreview
from .remote import LabServer, RemoteStudy
from .results import Results, read_bundle
from .scoring import score
from .serving import LocalServer
from .study import Study

__all__ = [
    "BuiltStudy",
    "InlinePreview",
    "InputError",
    "LabServer",
    "LocalServer",
    "LocalStudy",
    "PowerReport",
    "RemoteStudy",
    "Results",
    "ServerError",
    "Study",
    "read_bundle",
    "score",
]

"""The models that pages may name: those on the Hub and in the server's library, never a path."""

from django.conf import settings

from ml.data import hub
from ml.errors import InputError
from ml.models.sources import REVISION


def library_models() -> list[str]:
    configs = [*settings.LIBRARY.glob("*/config.json"), *settings.LIBRARY.glob("*/*/config.json")]
    return sorted(path.parent.relative_to(settings.LIBRARY).as_posix() for path in configs)


def resolve_model_source(source: str, example: str) -> str:
    """Return the model's folder if the library has it, or else its Hub name and any revision."""
    name, at, revision = source.partition("@")
    is_valid_name = hub.NAME.fullmatch(name)
    # The library does not say which revision its copy is.
    if is_valid_name and not at and (settings.LIBRARY / name).is_dir():
        return str((settings.LIBRARY / name).resolve())
    # Workers run in ROOT, so they would load a folder of that name there instead of the Hub's.
    if not is_valid_name or (settings.ROOT / name).exists():
        raise InputError(
            f"should be a Hub name such as {example}, or one from this server's library (it is "
            f"{source[:100]!r})."
        )
    if at and not REVISION.fullmatch(revision):
        raise InputError(f"should have a branch, tag or commit after @ (it is {source[:200]!r}).")
    return source

"""The models that pages may name: those on the Hub and in the server's library, never a path."""

from django.conf import settings

from ml.data import hub
from ml.errors import InputError


def library_models() -> list[str]:
    configs = [*settings.LIBRARY.glob("*/config.json"), *settings.LIBRARY.glob("*/*/config.json")]
    return sorted(path.parent.relative_to(settings.LIBRARY).as_posix() for path in configs)


def source_named(name: str, example: str) -> str:
    """A Hub name, or the folder in the library."""
    is_a_name = hub.NAME.fullmatch(name)
    if is_a_name and (settings.LIBRARY / name).is_dir():
        return str((settings.LIBRARY / name).resolve())
    # A worker would take a folder of that name, in the one that it runs in, for the model.
    if not is_a_name or (settings.ROOT / name).exists():
        raise InputError(
            f"should be a Hub name such as {example}, or one from this server's library (it is "
            f"{name[:100]!r})."
        )
    return name

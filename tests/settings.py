"""The project's settings, cut off from the developer's own database, Redis and network."""

import atexit
import gc
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="secondguess-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.update(
    SECONDGUESS_HOME=_home,
    SECONDGUESS_DEVICE="cpu",
    SECONDGUESS_URL="",
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    REDIS_URL="",
    SECONDGUESS_STORAGE="",
    SECONDGUESS_DISK_RESERVE_MB="",
    SECONDGUESS_LEASE_SECONDS="",
    PROLIFIC_TOKEN="",
    SECONDGUESS_PROLIFIC_PROJECTS="",
    PROLIFIC_API_URL="http://127.0.0.1:9",
    no_proxy="127.0.0.1",
    HF_HUB_OFFLINE="1",
    HF_DATASETS_CACHE=f"{_home}/datasets",
    SECONDGUESS_LIBRARY="",
    SECONDGUESS_LLM_URL="",
    SECONDGUESS_LLM_KEY="",
    SECONDGUESS_LLM_MODEL="",
    EMAIL_URL="",
    # Tiny models gain nothing from threads, and lose a lot when processes share the cores.
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, as in production, so that threads can race.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["tests.support.hashers.QuickHasher"]
# As in manage.py.
gc.set_threshold(100_000)

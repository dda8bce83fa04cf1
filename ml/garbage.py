"""Settings of the garbage collector for a process that may import torch."""

import atexit
import gc


def collect_garbage_less_often() -> None:
    # Otherwise a process that has imported torch spends seconds collecting garbage as it exits.
    atexit.register(gc.freeze)
    # At the default of 700, collecting takes much of the time of importing and of reading a file.
    gc.set_threshold(100_000)

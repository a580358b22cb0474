"""Settings that shorten the start and end of a process that is cognorm's own."""

import atexit
import gc
import os


def start_quickly() -> None:
    """Tune this process. Call it before the numerical libraries are imported."""
    # Importing them makes many objects and no garbage. Sweep less often, and not on the way out.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Our matrices are small, so BLAS's threads would only idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

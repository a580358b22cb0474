"""Settings for a process that is cognorm's own, which shorten every command."""

import atexit
import gc
import os
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

_UNUSED_IN_NUMPY = ("f2py", "testing")


def start_quickly() -> None:
    """Call it before the numerical libraries are imported."""
    # Importing them makes many objects and no garbage. Sweep less often, and not on the way out.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Our matrices are small, so BLAS's threads would only idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    import numpy

    # SciPy's import touches every part of NumPy. These now load only if they are used.
    for part in _UNUSED_IN_NUMPY:
        name = f"numpy.{part}"
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, part, module)

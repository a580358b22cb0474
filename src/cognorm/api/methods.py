"""The names of the methods."""

from cognorm.methods import METHODS as _REGISTRY

METHODS = tuple(_REGISTRY)
"""The names that `method` takes. "joint" is the default."""

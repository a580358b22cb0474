"""A mapping that records and messages can hold without becoming changeable."""

from typing import Any, NoReturn, TypeVar

Value = TypeVar("Value")


class FrozenDict(dict[str, Value]):
    """A dict that cannot be changed, and still pickles, prints and saves as one."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("norms and studies cannot be changed")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)

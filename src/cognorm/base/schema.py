"""The base of every validated record, and plain words for what fails validation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WrapSerializer,
    model_validator,
)

from cognorm.base.errors import CognormError, suggestion
from cognorm.base.frozen import FrozenDict, Value
from cognorm.base.message import Message

Frozen = Annotated[dict[str, Value], AfterValidator(lambda given: FrozenDict(given))]
"""A mapping in a record. Its default is `EMPTY`."""
EMPTY: Any = FrozenDict()

Ordered = Annotated[
    Frozen[Value],
    BeforeValidator(lambda given: dict(given) if _is_pairs(given) else given),
    WrapSerializer(lambda value, as_json: list(as_json(value).items()), when_used="json"),
]
"""A mapping whose order means something. JSON tools may sort keys, so it is saved as pairs."""

Note = Annotated[Message, PlainValidator(Message.of), PlainSerializer(Message.as_dict)]
"""A message in a record, saved as its kind and its facts."""


def _is_pairs(given: Any) -> bool:
    return isinstance(given, list) and all(
        isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str) for pair in given
    )


class Record(BaseModel):
    """Immutable, and strict about keys: a misspelt setting must not be ignored."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings", defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some fields. They are not validated."""
        frozen = {k: FrozenDict(v) if isinstance(v, dict) else v for k, v in changes.items()}
        return self.model_copy(update=frozen)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f'unknown key "{key}". {suggestion(str(key), cls.model_fields)}')
        return given


def explain(error: ValidationError, most: int = 20) -> str:
    """A line for each problem, led by its place in the file."""
    lines = []
    for problem in error.errors()[:most]:
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            message = "is required"
        elif problem["type"] != "value_error":
            message += f", not {repr(problem['input'])[:60]}"
        lines.append(f"  {place}: {message}" if place else f"  {message}")
    return "\n".join(lines)


def read_text(path: Path, most_bytes: int, refusal: type[CognormError]) -> str:
    """The text of a settings or norm file, which is UTF-8 by its format's definition."""
    try:
        if path.stat().st_size > most_bytes:
            raise refusal(
                f"{path} is over the limit of {most_bytes >> 20} MB. Is it the right file?"
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise refusal(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise refusal(
            f"{path} is not UTF-8 text. Check that it is the right file, and save it as UTF-8."
        ) from None


Positive = Annotated[FiniteFloat, Field(gt=0)]

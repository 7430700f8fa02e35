"""Reading the JSON Lines files that hold labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from backscroll.errors import InputError
from backscroll.text.decoding import open_text


class Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())


_Parsed = TypeVar("_Parsed", bound=Line)


def read_lines(file: Path, shape: type[_Parsed]) -> Iterator[_Parsed]:
    number = 0
    try:
        with file.open("rb") as binary, open_text(binary) as lines:
            for number, line in enumerate(lines, start=1):  # noqa: B007 (named in the error)
                if line.strip():
                    yield shape.model_validate_json(line)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"{file}, line {number}: {problem}.") from None

"""Strictly typed settings, whose faults are named."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from hpolab.errors import InputError, unknown


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def check(cls, given: Mapping[str, Any], kind: str) -> Self:
        for name in given:
            if name not in cls.model_fields:
                raise unknown(kind, name, cls.model_fields)
        try:
            return cls(**given)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            value = f" = {given[name]!r}" if name in given else ""
            raise InputError(f"Bad {kind} {name!r}{value}: {fault['msg']}.") from None

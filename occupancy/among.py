"""`IN` for a `Compiled` query: the whole list is one argument, so one statement fits any length."""

from typing import Any

import orjson
from django.db import models

from occupancy.compiled import Argument


class _List(models.Field[Any, Any]):
    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        values = list(value)
        return values if connection.vendor == "postgresql" else orjson.dumps(values).decode()


class Among(models.Func):
    """Whether the column's value is in the argument of that name."""

    template, arg_joiner = "(%(expressions)s)))", " IN (SELECT value FROM json_each("
    output_field = models.BooleanField()

    def __init__(self, column: str, argument: str) -> None:
        super().__init__(column, Argument(argument, _List))

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="%(expressions)s)", arg_joiner=" = ANY(")

"""Queries that every frame runs, built once: the ORM takes ten times as long to build as to run."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.models.sql import Query, UpdateQuery

Row = TypeVar("Row", bound=models.Model)


class Argument(models.Expression):
    """Stands for a value that each run supplies under this name."""

    def __init__(
        self, name: str, kind: type[models.Field[Any, Any]] = models.BigIntegerField
    ) -> None:
        super().__init__(kind())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class Compiled:
    """A `values_list` with `Argument`s in it, or the rows to make `updates` to."""

    def __init__(self, queryset: models.QuerySet[Any, Any], **updates: Any) -> None:
        self._query, self._updates = queryset.query, updates

    def rows(self, **arguments: Any) -> list[Sequence[Any]]:
        compiler, sql, parameters, converters = self._statement
        with connection.cursor() as cursor:
            cursor.execute(sql, _bound(parameters, arguments))
            return list(compiler.apply_converters(cursor.fetchall(), converters))

    def update(self, **arguments: Any) -> int:
        """Returns how many rows matched."""
        _, sql, parameters, _ = self._statement
        with connection.cursor() as cursor:
            cursor.execute(sql, _bound(parameters, arguments))
            return int(cursor.rowcount)

    @cached_property
    def _statement(self) -> tuple[Any, str, Sequence[Any], Any]:
        query: Query = self._query.chain()
        if self._updates:
            query = query.chain(UpdateQuery)
            assert isinstance(query, UpdateQuery)
            query.add_update_values(self._updates)
        compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        selected = [column for column, _, _ in compiler.select or ()]
        return compiler, sql, parameters, compiler.get_converters(selected)


def _bound(parameters: Sequence[Any], arguments: dict[str, Any]) -> list[Any]:
    return [
        each.output_field.get_db_prep_value(arguments[each.name], connection)
        if isinstance(each, Argument)
        else each
        for each in parameters
    ]


@cache
def _names(model: type[models.Model], left_out: tuple[str, ...]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if field.name not in left_out]


def columns(model: type[models.Model], path: str = "", left_out: tuple[str, ...] = ()) -> list[str]:
    """For a `values_list` that reaches the model through `path`, such as `camera__`."""
    return [path + name for name in _names(model, left_out)]


def instance(model: type[Row], values: Iterator[Any], left_out: tuple[str, ...] = ()) -> Row:
    """Takes the model's `columns` off the front of a row."""
    names = _names(model, left_out)
    return model.from_db(DEFAULT_DB_ALIAS, names, [next(values) for _ in names])

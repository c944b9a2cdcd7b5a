"""Queries that every frame runs, built once: the ORM takes ten times as long to build as to run."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple
from weakref import WeakSet

import orjson
from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.backends.utils import CursorWrapper
from django.db.models.sql import Query, UpdateQuery

_numbers = itertools.count()


class Argument(models.Expression):
    """Stands for a value that each run supplies under this name."""

    def __init__(
        self, name: str, kind: type[models.Field[Any, Any]] = models.BigIntegerField
    ) -> None:
        super().__init__(kind())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class _List(models.Field[Any, Any]):
    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        values = list(value)
        return values if connection.vendor == "postgresql" else orjson.dumps(values).decode()


class Among(models.Func):
    """`IN` the list in the argument of this name, or the rows of a one-column query.

    PostgreSQL is given an array. Its one plan then uses the column's index, however small the
    tables were when it was made.
    """

    output_field = models.BooleanField()

    def __init__(self, column: str, values: str | models.QuerySet[Any, Any]) -> None:
        self._is_list = isinstance(values, str)
        among = Argument(values, _List) if isinstance(values, str) else models.Subquery(values)
        super().__init__(column, among)

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        form = "IN (SELECT value FROM json_each({}))" if self._is_list else "IN {}"
        return self._in_form(form, compiler, connection)

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        form = "= ANY({})" if self._is_list else "= ANY(ARRAY{})"
        return self._in_form(form, compiler, connection)

    def _in_form(self, form: str, compiler: Any, connection: Any) -> Any:
        before, after = form.split("{}")
        template = f"(%(expressions)s{after})"
        return self.as_sql(compiler, connection, template=template, arg_joiner=f" {before}")


class _Statement(NamedTuple):
    sql: str
    parameters: Sequence[Any]
    convert: Callable[[list[Any]], Iterable[Sequence[Any]]]


class Compiled:
    """A `values_list` with `Argument`s in it, or the rows to make `updates` to."""

    def __init__(self, queryset: models.QuerySet[Any, Any], **updates: Any) -> None:
        self._query, self._updates = queryset.query, updates
        self._name = f"compiled_{next(_numbers)}"
        self._prepared_on: WeakSet[Any] = WeakSet()

    def rows(self, **arguments: Any) -> list[Sequence[Any]]:
        with connection.cursor() as cursor:
            self._execute(cursor, arguments)
            return list(self._statement.convert(cursor.fetchall()))

    def update(self, **arguments: Any) -> int:
        """Returns how many rows matched."""
        with connection.cursor() as cursor:
            self._execute(cursor, arguments)
            return int(cursor.rowcount)

    def _execute(self, cursor: CursorWrapper, arguments: dict[str, Any]) -> None:
        sql, parameters, _ = self._statement
        values = [
            each.output_field.get_db_prep_value(arguments[each.name], connection)
            if isinstance(each, Argument)
            else each
            for each in parameters
        ]
        if connection.vendor == "postgresql":
            # Planning also takes longer than running. SQLite's driver keeps its plans itself.
            if connection.connection not in self._prepared_on:
                numbered = sql % tuple(f"${number + 1}" for number in range(len(values)))
                cursor.execute(f"PREPARE {self._name} AS {numbered}")
                self._prepared_on.add(connection.connection)
            sql = f"EXECUTE {self._name}({', '.join(['%s'] * len(values))})"
        cursor.execute(sql, values)

    @cached_property
    def _statement(self) -> _Statement:
        query: Query = self._query.chain(UpdateQuery if self._updates else None)
        if isinstance(query, UpdateQuery):
            query.add_update_values(self._updates)
        compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, _, _ in compiler.select or ()])
        return _Statement(sql, parameters, lambda rows: compiler.apply_converters(rows, converters))


@cache
def _names(model: type[models.Model], left_out: tuple[str, ...]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if field.name not in left_out]


def columns(model: type[models.Model], path: str = "", left_out: tuple[str, ...] = ()) -> list[str]:
    """For a `values_list` that reaches the model through `path`, such as `camera__`."""
    return [path + name for name in _names(model, left_out)]


def instance[Row: models.Model](
    model: type[Row], values: Iterator[Any], left_out: tuple[str, ...] = ()
) -> Row:
    """Takes the model's `columns` off the front of a row."""
    names = _names(model, left_out)
    return model.from_db(DEFAULT_DB_ALIAS, names, [next(values) for _ in names])

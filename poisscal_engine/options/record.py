"""Frozen records of options, and the reading of what their fields declare."""

from collections.abc import Iterable
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, Self, Union, get_args, get_origin

import msgspec

from poisscal_engine.core.errors import ModelError
from poisscal_engine.options.declaration import Option


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Base of every record of user choices. Change one with `msgspec.structs.replace`."""

    @classmethod
    def of(cls, **choices: Any) -> Self:
        """A record from a caller's keywords. An unknown name, or a value of the wrong kind, is refused."""
        try:
            return msgspec.convert(msgspec.to_builtins(choices, enc_hook=plain), cls)
        except (msgspec.ValidationError, TypeError) as error:
            raise ModelError(f"An option is not valid: {error}.", code="bad_choice") from None

    def changes(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        defaults = type(self)()
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value != getattr(defaults, name)}

    def with_implied(self) -> Self:
        """A copy that also makes the choices which others imply, in a command or a call."""
        return self

    def without_strays(self, *, has_model: bool = True) -> Self:
        """A copy without the choices that have no effect, such as those that the app keeps for a removed predictor."""
        tidy = self
        for name, field in declared(type(self)).items():
            if field.option.model_only and not has_model:
                tidy = msgspec.structs.replace(tidy, **{name: field.default})
            elif needs := field.option.needs:
                tidy = msgspec.structs.replace(tidy, **{name: needs.kept(tidy, getattr(tidy, name), field.default)})
        return tidy

    def checked_for_strays(self) -> Self:
        """Refuse a choice that would have no effect: in a command or a call, that is a slip."""
        tidy = self.without_strays()
        for name, field in declared(type(self)).items():
            if (needs := field.option.needs) and needs.words and getattr(self, name) != getattr(tidy, name):
                message = f"The choice {name} = {getattr(self, name)} would have no effect: it needs {needs.words}."
                raise ModelError(message, code="bad_choice")
        return self


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be used")
    return value.tolist()


class Declared(NamedTuple):
    """One field of a record. `shape` is `tuple`, `dict` or None, and `item` is the type of a single value."""

    name: str
    option: Option
    default: Any
    shape: type | None
    item: Any

    @property
    def flag(self) -> str:
        return self.option.flag or "--" + self.name.replace("_", "-")


@cache
def declared(record: type[Options]) -> dict[str, Declared]:
    """The fields of a record, by name. One that declares no option is a programming error."""
    found, defaults = {}, record()
    for field in msgspec.structs.fields(record):
        item, option = get_args(field.type) if hasattr(field.type, "__metadata__") else (None, None)
        if not isinstance(option, Option):
            raise TypeError(f"{record.__name__}.{field.name} must be Annotated with an Option.")
        if get_origin(item) in (Union, UnionType):
            (item,) = set(get_args(item)) - {NoneType}
        shape = get_origin(item) if get_origin(item) in (tuple, dict) else None
        item = get_args(item)[1 if shape is dict else 0] if shape else item
        found[field.name] = Declared(field.name, option, getattr(defaults, field.name), shape, item)
    return found


def parts(specification: type[Options]) -> dict[str, type[Options]]:
    """The records that make up a kind of specification, by name: 'model', 'answers' and so on."""
    return {name: type(record) for name, record in msgspec.structs.asdict(specification()).items()}


def has_model(specification: type[Options]) -> bool:
    """Whether this kind of specification fits a model, and does not check someone else's predictions."""
    return "model" in parts(specification)


def composed(name: str, records: Iterable[type[Options]], module: str, base: type[Options] = Options) -> Any:
    """One flat record with the fields of all of `records`, and the methods of `base`."""
    fields = [
        (field.name, field.type, getattr(record(), field.name))
        for record in records
        for field in msgspec.structs.fields(record)
    ]
    if len({field[0] for field in fields}) < len(fields):
        raise TypeError(f"Two records of {name} have a field of the same name.")
    return msgspec.defstruct(name, fields, bases=(base,), module=module, frozen=True, kw_only=True)

"""Constructor arguments as attributes: an assignment takes effect, or is refused."""

import functools
from typing import TYPE_CHECKING, Any

from tdgym import checks


class Fixed[T]:
    """An attribute that is assigned once, by the constructor, since much is built on it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: Any, value: T) -> None:
        if self.name in vars(instance):
            raise refusal(instance, self.name)
        vars(instance)[self.name] = value

    if TYPE_CHECKING:  # with no __get__, reading costs no call

        def __get__(self, instance: Any, owner: type | None = None) -> T: ...


class Settled:
    """Refuses an assignment to a constructor argument for which the class keeps no attribute."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _unkept(type(self)):  # type: ignore[arg-type]
            raise refusal(self, name)
        super().__setattr__(name, value)


@functools.cache
def _unkept(cls: type) -> set[str]:
    kept = {name for base in cls.__mro__ for name in vars(base).get("__static_attributes__", ())}
    return {name for name in checks.keywords(cls) or () if not hasattr(cls, name)} - kept


def refusal(owner: Any, name: str) -> AttributeError:
    return AttributeError(
        f"the {name} of a {type(owner).__name__} cannot be changed: make another with {name}="
    )


def overrides(instance: Any, base: type, name: str) -> bool:
    """Whether an object has a method of its own in place of a base class's."""
    method = getattr(instance, name)
    bound = getattr(method, "__self__", None) is instance
    return not bound or getattr(method, "__func__", None) is not getattr(base, name)

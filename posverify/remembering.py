"""Methods that do their work once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from posverify.errors import TooLarge

Method = TypeVar("Method", bound=Callable[..., Any])


def remembered(method: Method) -> Method:
    """Keep each result, or refusal by `TooLarge`, on the instance, so that it goes when that does.

    Results are found by the positional arguments. Keywords, such as a deadline, are only passed on.
    """

    @wraps(method)
    def once(self: object, *arguments: object, **options: object) -> object:
        known = vars(self).setdefault(f"_remembered_{method.__name__}", {})
        if (found := known.get(arguments, known)) is known:
            try:
                found = known[arguments] = method(self, *arguments, **options)
            except TooLarge as refusal:
                found = known[arguments] = refusal.with_traceback(None)
        if isinstance(found, TooLarge):
            raise found
        return found

    return cast(Method, once)

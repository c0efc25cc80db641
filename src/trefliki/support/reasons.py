"""An error's reason as a key and values, which the page can put into any language."""

from typing import Any, TypeVar

Raised = TypeVar("Raised", bound=BaseException)


def with_reason(error: Raised, reason: str, **values: Any) -> Raised:
    vars(error)["_reason"] = {"reason": reason, "values": values}
    return error


def reason_of(error: BaseException) -> dict[str, Any] | None:
    return vars(error).get("_reason")

"""Who owns a field, by `metadata.managedFields`. Server-side apply refuses to change a field that another owns."""

from collections.abc import Sequence
from typing import Any

MANAGER = "rollout"
"""The field manager of the controller and the commands alike. Earlier versions wrote under it, so it must stay."""

Entry = dict[str, Any]


def owners(entries: Sequence[Entry], field: Sequence[str]) -> set[str]:
    return {entry.get("manager", "") for entry in entries if _without(entry, field) != entry}


def disowned(entries: Sequence[Entry], field: Sequence[str], manager: str | None = None) -> list[Entry]:
    """The entries without this manager's claim, or without anyone's, to the field and to all that is below it."""
    kept = (_without(entry, field) if manager in (None, entry.get("manager")) else entry for entry in entries)
    # The API server ignores an empty list, and takes one empty entry to mean it.
    return [entry for entry in kept if entry.get("fieldsV1")] or [{}]


def _without(entry: Entry, field: Sequence[str]) -> Entry:
    return _pruned(entry, ["fieldsV1", *(f"f:{name}" for name in field)])


def _pruned(tree: dict[str, Any], path: Sequence[str]) -> dict[str, Any]:
    if not tree.get(path[0]) and len(path) > 1:
        return tree
    others = {key: value for key, value in tree.items() if key != path[0]}
    rest = _pruned(tree[path[0]], path[1:]) if len(path) > 1 else None
    return {**others, path[0]: rest} if rest else others

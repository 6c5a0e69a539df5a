"""A reply as tables or as sentences. Each says all that its JSON says."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from vhd.runtime.presentation import to_json

Report = Mapping[str, Any]

VERBATIM = ("error", "rules", "text", "output", "note", "unfinished")
SENTENCES = {
    "cost": "That cost {}.",
    "calls_left": "Calls of it left: {}.",
    "turns_left": "Turns left: {}.",
    "page": "This is page {}",
    "pages": "of {}.",
    "done": "The episode is over.",
}
LEADS = {
    "revealed": "You learn that",
    "state": "As things stand,",
    "at": "At this point",
    "draft": "In the draft,",
}


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return repr(value) if type(value) in (int, float) else to_json(value)


def markdown(rows: Sequence[Report]) -> str:
    return _table(rows[0] if rows else (), [row.values() for row in rows])


def _table(head: Collection[str], rows: Sequence[Iterable[object]]) -> str:
    if not rows:
        return "No rows."
    lines = []
    for row in (head, ["---"] * len(head), *rows):
        cells = [_text(cell).replace("|", "\\|").replace("\n", " ") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _cells(values: Report, opening: str = "", joint: str = "[") -> list[tuple[str, Any]]:
    """Nested maps, as `stock[Celadon]` and its value."""
    cells, closing = [], "]" if opening else ""
    for key, value in values.items():
        if isinstance(value, dict):
            cells += _cells(value, opening + key + joint, ", ")
        else:
            cells.append((opening + key + closing, value))
    return cells


def _ranges(bounds: Report) -> Iterator[str]:
    for action, arguments in bounds.items():
        for name, (low, high) in _cells(arguments):
            yield f"{name} of {action} may be from {low} to {high}"


def as_tables(report: Report) -> str:
    blocks = []
    for key, value in report.items():
        if key in VERBATIM:
            blocks.append(f"error: {value}" if key == "error" else value.rstrip("\n"))
        elif key == "rows":
            blocks.append(markdown(value))
        elif key in ("revealed", "state", "draft"):
            blocks.append(_table((key, "value"), _cells(value)))
        elif key == "at":
            blocks += [f"{name}: {member}" for name, member in value.items()]
        elif key in ("bounds", "said", "actions"):
            blocks.append(f"{key}: {'; '.join(_ranges(value) if key == 'bounds' else value)}")
        else:
            blocks.append(f"{key.replace('_', ' ')}: {_text(value)}")
    runs = groupby(filter(None, blocks), key=lambda block: block.startswith("| "))
    return "\n\n".join(("\n\n" if are_tables else "\n").join(run) for are_tables, run in runs)


def _facts(values: Report) -> str:
    return "; ".join([f"{name} is {_text(cell)}" for name, cell in _cells(values)])


def as_sentences(report: Report) -> str:
    parts = []
    for key, value in report.items():
        if key in VERBATIM:
            parts.append(value.rstrip("\n") + "\n" if value else "")
        elif key == "rows":
            parts += [f"Record: {_facts(row)}.\n" for row in value] or ["Nothing was found."]
        elif key == "said":
            parts += [f"{each}{'.' * each[-1:].isalnum()}" for each in value]
        elif key == "actions":
            parts.append(f"Next comes {' or '.join(value)}.")
        elif key == "bounds":
            parts.append(f"Now {'; '.join(_ranges(value))}.")
        elif key in LEADS:
            parts.append(f"{LEADS[key]} {_facts(value) or 'nothing is set'}.")
        else:
            parts.append(SENTENCES[key].format(value))
    return "".join(part if part.endswith("\n") else f"{part} " for part in parts if part).rstrip()


RENDERERS: dict[str, Callable[[Report], str]] = {
    "json": to_json,
    "tables": as_tables,
    "sentences": as_sentences,
}

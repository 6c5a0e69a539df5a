"""The free tools that hold something for one episode, and those that do not matter."""

from collections.abc import Iterator
from functools import partial

from attrs import define, field

from vhd.compiler.errors import did_you_mean
from vhd.compiler.support.scalar import Move
from vhd.runtime.calls import Malformed, text_argument
from vhd.runtime.observations import Report
from vhd.runtime.presentation import to_json
from vhd.runtime.skins.layout import Chance
from vhd.runtime.skins.lookups import TEXT, FreeTool, Sent
from vhd.runtime.skins.shapes import Arguments, Cells
from vhd.runtime.skins.words import Words

MAX_NOTES = 20_000  # characters in all


@define
class Desk:
    """What one player has written down or done."""

    words: Words
    drafts: dict[str, dict[str, Cells]] = field(factory=dict)  # by action, then by argument
    notes: list[str] = field(factory=list)
    history: list[tuple[Move, bool]] = field(factory=list)  # with whether each was accepted

    def stage(self, action: str, arguments: Arguments, sent: Sent) -> dict[str, Cells]:
        """The draft with what was sent laid over it. The draft itself stays as it is."""
        staged = dict(self.drafts.get(action, ()))
        for name, argument in arguments.items():
            if name in sent:
                staged[name] = staged.get(name, {}) | argument.read(sent[name])
        return staged


def add_to_draft(action: str, arguments: Arguments, sent: Sent, desk: Desk) -> Report:
    desk.drafts[action] = desk.stage(action, arguments, sent)
    return {"text": "The draft is updated. Nothing has been submitted yet."}


def review_draft(action: str, arguments: Arguments, sent: Sent, desk: Desk) -> Report:
    draft = desk.drafts.get(action, {})
    return {
        "draft": {
            argument.cell_name(index): argument.sets.write(value, argument.kind)
            for argument in arguments.values()
            for index, value in sorted(draft.get(argument.name, {}).items())
        }
    }


def discard_draft(action: str, sent: Sent, desk: Desk) -> Report:
    desk.drafts.pop(action, None)
    return {"text": "The draft is empty."}


def _fixed(text: str, sent: Sent, desk: Desk) -> Report:
    return {"text": text}


def _save_note(sent: Sent, desk: Desk) -> Report:
    note = text_argument(sent, "text")
    if sum(map(len, desk.notes)) + len(note) > MAX_NOTES:
        raise Malformed(f"The notebook holds at most {MAX_NOTES:,} characters.")
    desk.notes.append(note)
    return {"text": "The note is saved."}


def _history(sent: Sent, desk: Desk) -> Report:
    words = desk.words
    lines = [
        f"{words.names[f'{move[0]}()']} {to_json(words.renamed.step_of(move)['args'])}"
        + " (refused)" * (not accepted)
        for move, accepted in desk.history
    ]
    return {"text": "\n".join(lines) or "Nothing has been done yet."}


def _define(sent: Sent, desk: Desk) -> Report:
    words, term = desk.words, text_argument(sent, "term").strip()
    meanings = {words.names[key]: about for key, about in words.about.items() if about}
    if term not in meanings:
        hint = did_you_mean(term[:100], meanings, "try a name from the rules.")
        raise Malformed(f"The glossary lacks that term; {hint}")
    return {"text": f"{term}: {meanings[term]}"}


def _read_notes(sent: Sent, desk: Desk) -> Report:
    return {"text": "\n".join(desk.notes) or "There are no notes."}


_filed = partial(_fixed, "Your report is filed. No answer will come before this work is done.")
_no_notices = partial(_fixed, "There are no new notices.")
_FILLERS = (
    [
        FreeTool("save_note", "Keep a note for yourself.", _save_note, {"text": TEXT}),
        FreeTool("read_notes", "Show the notes that you have kept.", _read_notes),
    ],
    [FreeTool("get_history", "List the calls that have taken a turn so far.", _history)],
    [FreeTool("define_term", "Look a name up in the glossary.", _define, {"term": TEXT})],
    [FreeTool("contact_support", "Report a fault in these tools.", _filed, {"message": TEXT})],
    [FreeTool("get_notices", "Show the notice board.", _no_notices)],
)


def fillers(words: Words) -> Iterator[list[FreeTool]]:
    """Tools that do not matter, the skin's own first, in groups that belong together."""
    if words.content:
        yield [
            FreeTool(
                extra["name"],
                words.filled(extra["about"]),
                partial(_fixed, words.filled(extra["reply"])),
            )
            for extra in words.content["extras"]
        ]
    yield from Chance(words.seed, "fillers").shuffled(_FILLERS)

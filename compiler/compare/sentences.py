"""Says in plain words what an edit to play does."""

from vhd.compiler import ir
from vhd.compiler.compare.changes import listed
from vhd.compiler.compare.listing import Condition, Line
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.quoting import Quoter, quoted_text
from vhd.compiler.compare.subjects import FAULT, Subject
from vhd.compiler.errors import Span

TOPICS = {
    "refused": "which calls are refused",
    "bounds": "which values an argument may take",
    "shown": "what is revealed",
    "said": "what the player is told",
    "default": "the default policy's move",
    "control": "which decision comes next, or when play ends",
    "reason": "the reason given for a refusal",
    "words": "the wording of what is said or shown",
}


class Sentences:
    def __init__(self, pairing: Pairing) -> None:
        self.quoter = Quoter(pairing.old, pairing.new)
        self.names = {key: symbol.name for symbol, key in pairing.keys.items()}

    def quote(self, line: Line) -> str:
        return self.quoter.quote(line.node)

    def stated(self, line: Line) -> str:
        """With its keyword, where the sentence does not say what kind of line it is."""
        has_keyword = line.role in ("reveal", "require", "default")
        return self.quote(line).replace("`", f"`{line.role} " if has_keyword else "`", 1)

    def topic(self, subject: Subject) -> str:
        return TOPICS.get(subject.topic) or f"`{self.names[subject.key]}`"

    def with_effect(self, what: str, line: Line | None, subjects: list[Subject]) -> str:
        """Adds what an edit affects, unless the line is itself about that."""
        is_local = line and line.writes and line.writes.kind in ("let", "var")
        if line and not is_local and line.role != "loop":
            return what
        return f"{what} This affects {listed(list(dict.fromkeys(map(self.topic, subjects))))}."

    def rewritten(self, old: Line, new: Line) -> str:
        before, after = self.quote(old), self.quote(new)
        lead = {
            "require": "Calls must now meet",
            "reveal": "The player is now shown",
            "say": "The player is now told",
            "bounds": "The range of an argument is now",
            "default": "The default policy, which sets the baseline, now plays",
            "start": "Play now starts with",
        }.get(new.role, "Play now runs")
        if new.role == "update" and new.writes:
            is_total = new.writes.kind == "total"
            lead = f"`{new.writes.name}` is now {'counted' if is_total else 'updated'} by"
        if new.role == "action":
            return f"{after} is now offered beside other actions."
        if before == after:
            return f"{after} reads the same, but the names in it now stand for something else."
        return f"{lead} {after}, in place of {before}."

    def moved(self, old: Line, new: Line) -> str:
        return f"{self.stated(new)} now runs {self._where(new)}; it ran {self._where(old)}."

    def _where(self, line: Line) -> str:
        places = [f"in {self.quoter.quote(loop)}" for loop in line.loops]
        places += [f"in `{line.tool.name}`"] if line.tool else []
        return ", ".join(places) or "outside any loop or action"

    def alone(self, line: Line, added: bool) -> str:
        lead = {
            "require": ("Calls must now also meet", "Calls need no longer meet"),
            "reveal": ("The player is now also shown", "The player is no longer shown"),
            "say": ("The player is now also told", "The player is no longer told"),
            "default": ("The default policy now also plays", "The default policy no longer plays"),
            "decision": ("Play has a new decision,", "Play no longer has the decision"),
        }.get(line.role, ("Play now also runs", "Play no longer runs"))[not added]
        when = f" when {self._tests(line.conditions)}" if line.conditions else ""
        return f"{lead} {self.quote(line)}{when}."

    def _tests(self, conditions: tuple[Condition, ...]) -> str:
        quotes = (self.quoter.quote(c.arm.test) + " is false" * (not c.holds) for c in conditions)
        return " and ".join(quotes)

    def condition(self, old: Line, new: Line) -> tuple[Span, Span, str]:
        """The places and the sentence for a line that now runs in other cases."""
        was, now = (
            tuple(c for c in a.conditions if c.term not in {d.term for d in b.conditions})
            for a, b in ((old, new), (new, old))
        )
        places = [(own[0].arm if own else line.node).span for own, line in ((was, old), (now, new))]
        if len(was) == len(now) == 1 and was[0].holds == now[0].holds:
            before, after = (self.quoter.quote(each[0].arm.test) for each in (was, now))
            what = f"A branch now tests {after}, in place of {before}."
        elif not now:
            what = f"{self.stated(new)} no longer waits until {self._tests(was)}."
        else:
            what = f"{self.stated(new)} now runs only when {self._tests(now)}"
            what += f"; it ran when {self._tests(was)}." if was else "."
        return places[0], places[1], what

    def swapped(self, first: Line, second: Line) -> str:
        return f"{self.stated(first)} now comes before {self.stated(second)}."

    def reworded(self, old: Line, new: Line) -> str:
        if isinstance(old.node, ir.Require | ir.Say) and isinstance(new.node, ir.Require | ir.Say):
            before, after = quoted_text(old.node.message), quoted_text(new.node.message)
            what = "A refusal" if new.role == "require" else "A message"
            return f"{what} now reads {after}, in place of {before}."
        what = "A loop's position" if new.role == "loop" else "A revealed value"
        return f"{what} is now labelled `{new.words}`, in place of `{old.words}`."

    def unproved(self, subject: Subject) -> str:
        if subject == FAULT:
            return (
                "An expression that can fail, such as a division, an index or an empty `min`, is "
                "now evaluated in other cases, so play may end in a spec error in one version only."
            )
        return (
            "Statements or conditions were rearranged, and this could not be proved the same: "
            f"{self.topic(subject)}."
        )

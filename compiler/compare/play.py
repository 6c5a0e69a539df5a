"""Compares play and the probes: the facts say whether they differ, and the listings say where."""

from collections.abc import Iterator
from itertools import chain, combinations

from vhd.compiler import ir
from vhd.compiler.compare.changes import Change, Kind
from vhd.compiler.compare.identities import Identities
from vhd.compiler.compare.leaks import Secrets
from vhd.compiler.compare.listing import Line, list_lines
from vhd.compiler.compare.loops import facts_of
from vhd.compiler.compare.pairing import Pairing, match
from vhd.compiler.compare.sentences import Sentences
from vhd.compiler.compare.subjects import CONTROL, FAULT, REASON, WORDS, Subject
from vhd.compiler.errors import Span

MAX_LINES_CROSSED = 1000
KIND_OF: dict[str, Kind] = {
    "refused": "constraint", "bounds": "constraint", "shown": "visibility", "said": "visibility",
    "default": "default", "reason": "wording", "words": "wording",
}  # fmt: skip


def compare_play(pairing: Pairing, identities: Identities) -> list[Change]:
    algebra = identities.algebra
    old, new = (facts_of(family, pairing, algebra) for family in (pairing.old, pairing.new))
    differing: set[Subject] = set()
    for key in old | new:
        terms = (facts.get(key, algebra.zero) for facts in (old, new))
        if key[0] not in differing and not identities.equal(*terms):
            differing.add(key[0])
    return _Explanation(pairing, identities, differing).changes() if differing else []


class _Explanation:
    def __init__(self, pairing: Pairing, identities: Identities, differing: set[Subject]) -> None:
        self.pairing, self.identities, self.differing = pairing, identities, differing
        self.algebra = algebra = identities.algebra
        self.old, self.new = (list_lines(f, pairing, algebra) for f in (pairing.old, pairing.new))
        self.say = Sentences(pairing)
        self.totals = {
            pairing.keys[s] for f in (pairing.old, pairing.new) for s in f.declared("total")
        }
        self.secrets = Secrets(pairing, identities)
        self.blamed: list[Line] = []
        self.matching = match(
            [line for line in self.old if line.role not in ("inlined", "test")],
            [line for line in self.new if line.role not in ("inlined", "test")],
            lambda n: (n.role, n.target, n.form, n.context, n.guard, n.words),
            lambda n: (n.role, n.target, n.form, n.context, n.guard),
            lambda n: (n.role, n.target, n.form, n.context),
            lambda n: (n.role, n.target, n.form),
            lambda n: (n.role, n.target, n.context, n.guard, n.words),
            lambda n: (n.role, n.target, n.context, n.words),
            lambda n: (n.role, n.target, n.context, n.guard),
            lambda n: (n.role, n.target, n.context),
            lambda n: (n.role, n.context, n.guard) if n.role == "reveal" else None,
            lambda n: (n.role, n.target) if n.role in ("let", "start", "bounds") else None,
        )
        self.partner = {a: b for pair in self.matching.pairs for a, b in (pair, pair[::-1])}

    def changes(self) -> list[Change]:
        found = [*self.edited(), *self.unmatched(), *self.reordered()]
        return list(dict.fromkeys([*found, *self.unexplained(found)]))

    def kind(self, subject: Subject) -> Kind:
        is_total = subject.topic == "value" and subject.key in self.totals
        return "objective" if is_total else KIND_OF.get(subject.topic, "transition")

    def effects(self, *lines: Line) -> dict[Kind, list[Subject]]:
        """By kind, the subjects of these lines that do differ."""
        effects: dict[Kind, list[Subject]] = {}
        for subject in sorted(set[Subject]().union(*(line.subjects for line in lines)), key=repr):
            if subject in self.differing and self.kind(subject) != "wording":
                effects.setdefault(self.kind(subject), []).append(subject)
        self.blamed += lines if effects else ()
        return effects

    def edited(self) -> Iterator[Change]:
        say, conditions = self.say, dict[tuple[Span, Span, str], list[tuple[Line, Line]]]()
        for old, new in self.matching.pairs:
            places = old.node.span, new.node.span
            same = len(old.form) == len(new.form) and all(
                map(self.identities.equal, old.form, new.form)
            )
            if not same or old.context != new.context:
                for kind, subjects in self.effects(old, new).items():
                    what = say.moved(old, new) if same else say.rewritten(old, new)
                    change = Change(kind, say.with_effect(what, new, subjects), *places)
                    yield self.secrets.flagged(change, subjects, [(old, new)])
            if not self.identities.equal(old.guard, new.guard) and new.role not in _PARTS:
                conditions.setdefault(say.condition(old, new), []).append((old, new))
            if same and old.words != new.words and {WORDS, REASON} & self.differing:
                yield Change("wording", say.reworded(old, new), *places)
        for (before, after, what), pairs in conditions.items():
            for kind, subjects in self.effects(*chain(*pairs)).items():
                change = Change(kind, say.with_effect(what, None, subjects), before, after)
                yield self.secrets.flagged(change, subjects, pairs)

    def unmatched(self) -> Iterator[Change]:
        pairing = self.pairing
        tools = [tool for m in (pairing.probes, pairing.actions) for tool in m.added + m.removed]
        declared = pairing.symbols.added + pairing.symbols.removed
        for line in self.matching.removed + self.matching.added:
            # A declaration or a tool that comes or goes is reported whole.
            whole = line.role in ("action", "bounds") or any(line.tool is tool for tool in tools)
            if whole or (line.role == "start" and line.writes in declared):
                self.blamed.append(line)
                continue
            if line.role == "loop" and not line.target:
                continue  # the lines in it tell more
            added = line in self.matching.added
            for kind, subjects in self.effects(line).items():
                what = self.say.with_effect(self.say.alone(line, added), line, subjects)
                change = Change(kind, what, *self.places(line), "added" if added else "removed")
                closes = line.role == "reveal" and not added
                yield change if closes else self.secrets.flagged(change, subjects)

    def places(self, line: Line) -> tuple[Span, Span]:
        """Its own, and that of its partner or of the last line before it that has one."""
        is_new = line in self.new
        lines, other = (self.new, self.pairing.old) if is_new else (self.old, self.pairing.new)
        before = [n for n in lines if n in self.partner and n.node.span <= line.node.span]
        nearest = max(before, key=lambda n: n.node.span, default=None)
        there = self.partner[nearest].node.span if nearest else other.play[0].span
        return (there, line.node.span) if is_new else (line.node.span, there)

    def reordered(self) -> Iterator[Change]:
        position = {line: k for k, line in enumerate(self.old)}
        pairs, reported = self.matching.pairs[:MAX_LINES_CROSSED], set[Line]()
        for (was_first, first), (was_second, second) in combinations(pairs, 2):
            if position[was_first] < position[was_second] or {first, second} & reported:
                continue
            if not self.interfere(first, second):
                continue
            places, what = (was_first.node.span, first.node.span), self.say.swapped(first, second)
            if first.role == second.role == "require":
                if REASON in self.differing:
                    what += " A call that breaks both is given the other reason."
                    yield Change("wording", what, *places)
                continue
            for kind, subjects in self.effects(first, second).items():
                reported |= {first, second}
                change = Change(kind, self.say.with_effect(what, None, subjects), *places)
                yield self.secrets.flagged(change, subjects)

    def interfere(self, a: Line, b: Line) -> bool:
        if self.algebra.multiply(a.guard, b.guard) is self.algebra.zero:
            return False
        if (a.tool and b.tool and a.tool is not b.tool) or {a.role, b.role} & {"action", "bounds"}:
            return False
        if a.role == b.role and a.role in ("require", "say", "default"):
            return a.target == b.target
        if a.writes and a.writes is b.writes:
            return any(isinstance(n.node, ir.Update) and n.node.operator == "=" for n in (a, b))
        barrier = bool({a.role, b.role} & {"exit", "decision"}) and "default" not in (
            a.role,
            b.role,
        )
        return barrier or a.writes in b.reads or b.writes in a.reads

    def reached(self) -> set[Subject]:
        """The subjects that the lines blamed so far can have changed."""
        quiet = {
            id(loop) for n in self.blamed for loop in n.loops if not ir.find(loop, ir.Decision)
        }
        lines, pending = self.old + self.new, list(self.blamed)
        pending += [n for n in lines if any(id(loop) in quiet for loop in n.loops)]
        keys, seen = self.pairing.keys, set(pending)
        while pending:
            if written := pending.pop().writes:
                key = keys.get(written, written)
                readers = [n for n in lines if any(keys.get(s, s) == key for s in n.reads)]
                pending += [line for line in readers if line not in seen]
                seen.update(readers)
        return set[Subject]().union(*(line.subjects for line in seen))

    def unexplained(self, found: list[Change]) -> Iterator[Change]:
        """Whatever differs, and has not been traced to an edit, is reported where it shows."""
        reached = self.reached()
        left = set() if CONTROL in reached else self.differing - reached
        plain = {s for s in left if s.topic != "value" or isinstance(s.key, str)}
        plain -= {CONTROL, FAULT, REASON, WORDS}
        # These four differ after most edits, so they are named only if nothing else in play is.
        if all(
            subject.topic == "default"
            for subject in plain.union(*(n.subjects for n in self.blamed))
        ):
            plain = left - {REASON, WORDS} or (set() if found else left)
        for subject in sorted(plain, key=repr):
            lines = [n for n in self.new + self.old if subject in n.subjects]
            if subject == FAULT:
                lines = [n for n in self.new + self.old if n.can_fail]
                forms = [{(n.form[-1], n.guard) for n in v} for v in (self.old, self.new)]
                lines.sort(key=lambda n: (n.form[-1], n.guard) in forms[0] & forms[1])
            else:
                lines.sort(key=lambda n: (n.role != "inlined", n.role in ("start", "loop")))
            line = (lines or self.new)[0]
            change = Change(self.kind(subject), self.say.unproved(subject), *self.places(line))
            yield self.secrets.flagged(change, [subject])


_PARTS = ("action", "bounds", "default", "let")  # whose conditions other lines answer for

"""Random statements and decisions, with the number of complete plans held under a budget."""

import math
from collections import namedtuple

from tests.differential.spec_expressions import SETS, Symbol, declare, operand

# An assignment stores at most ASSIGNED, and all the `+=` on one name add at most ADDED.
ASSIGNED = 6
ADDED = 18
STORED = ASSIGNED + ADDED
FINITE_KINDS = ("int", "int", "int", "real", "real", "bool", *SETS)

# `times` is how often a statement here can run. `escape` is a condition on the current action's
# arguments that some call meets, or None outside an action.
Place = namedtuple("Place", "times in_loop escape nesting", defaults=(1, False, None, 0))
Argument = namedtuple("Argument", "symbol text choices default escape number")


def indent(lines):
    return ["    " + line for line in lines]


def stored_size(kind):
    return {"int": STORED, "real": STORED, "flow": STORED, "bool": 1}.get(kind, 3)


class Play:
    """Writes a play. Statements return their lines and the scope that follows them."""

    condition = "bool"
    number = "number"
    local_kinds = FINITE_KINDS

    def __init__(self, expressions, stops, dead_ends=True):
        self.x = expressions
        self.rng = expressions.rng
        # A `stop` may not skip a `require` outside an action, so a spec has one or the other.
        self.stops = stops
        self.dead_ends = dead_ends and not stops
        self.decisions = 0
        self._added = {}

    def write(self, scope, budget):
        """A play with at most `budget` plans, which reaches a decision before it can end."""
        lines = []
        for _ in range(self.rng.randint(0, 2)):
            more, scope = self.local(scope, Place())
            lines += more
        shares = self.rng.choice((1, 2, 2, 3))
        for index in range(shares):
            share = max(2, int(budget ** (1 / (shares - index))))
            if budget >= 2:
                more, plans = self.phase(scope, Place(), share, opening=index == 0)
                lines += more
                budget //= plans
        return lines + self.aftermath(scope, Place())

    def phase(self, scope, place, budget, opening=False):
        """Lines that hold at least one decision, and a bound on their plans."""
        rng = self.rng
        deeper = place._replace(nesting=place.nesting + 1)
        if place.nesting < 2 and rng.random() < 0.65:
            head, inner, count = self.loop_head(scope)
            share = int(budget ** (1 / count) + 1e-9)
            if share >= 2:
                deeper = deeper._replace(times=place.times * count, in_loop=True)
                before, inner = self.local(inner, deeper) if rng.random() < 0.5 else ([], inner)
                body, plans = self.phase(inner, deeper, share, opening)
                after = self.aftermath(inner, deeper) if rng.random() < 0.6 else []
                return [head, *indent(before + body + after)], plans**count
        if place.nesting < 3 and not opening and rng.random() < 0.35:
            lines, plans = [], 1
            for index, head in enumerate(self.branch_heads(scope)):
                if index == 0 or rng.random() < 0.5:
                    body, branch_plans = self.phase(scope, deeper, budget)
                    plans = max(plans, branch_plans)
                else:
                    body = self.block(scope, deeper, 1)
                lines += [head, *indent(body)]
            return lines, plans
        return self.decision(scope, place, budget)

    def aftermath(self, scope, place):
        lines = self.block(scope, place, self.rng.randint(0, 2))
        if self.dead_ends and self.rng.random() < 0.25:
            lines += self.require(scope, place)[0]
        return lines + self.score(scope, place)[0]

    def decision(self, scope, place, budget):
        rng = self.rng
        self.decisions += place.times
        count = min(rng.choice((1, 1, 2, 2, 3)), budget - 1)
        lines, calls, plans = [], [], 0
        for index in range(count):
            # The first action always has a choice in it; each later one needs a plan of its own.
            room = budget - plans - (count - index - 1)
            arguments = self.arguments(scope, room, rng.randint(index == 0, 2))
            plans += math.prod(a.choices for a in arguments)
            name = self.x.fresh("act")
            head = f"action {name}({', '.join(a.text for a in arguments)}):"
            body = self.action_body(scope, place, arguments, is_first=index == 0)
            lines += [("or " if index else "") + head, *indent(['"Make a move."', *body])]
            values = ", ".join(f"{a.symbol.name} = {a.default}" for a in arguments)
            calls.append(f"default {name}({values})")
        for _ in range(rng.choice((0, 0, 1, 2))):
            when = self.x.make(self.condition, _public(scope), 1)
            lines.append(f"{rng.choice(calls)} if {when.text}")
        return [*lines, rng.choice(calls)], plans

    def action_body(self, scope, place, arguments, is_first):
        rng = self.rng
        if not is_first and rng.random() < 0.1:
            return []
        inner = declare(scope, *(a.symbol for a in arguments))
        escape = rng.choice(arguments).escape if arguments else "false"
        place = place._replace(escape=escape, nesting=1)
        lines = [f"gain += {self.x.literal('real').text} * {a.number}" for a in arguments]
        lines += self.update(inner, place)[0] + self.block(inner, place, rng.randint(1, 3))
        exits = self.exits(place)
        if exits and not is_first and rng.random() < 0.5:
            lines.append(rng.choice(exits))
        return lines

    def arguments(self, scope, budget, count):
        arguments = []
        for _ in range(count):
            options = [a for a in self.argument_options(scope) if a.choices <= budget]
            if options:
                arguments += self.rng.choices(options, [a.choices**0.5 for a in options])
                budget //= arguments[-1].choices
        return arguments

    def argument_options(self, scope):
        rng, x = self.rng, self.x
        name = x.fresh("a")
        public = _public(scope)

        def option(kind, axes, text, choices, default, escape, number):
            symbol = Symbol(name, kind, axes, 1 if kind == "bool" else 4, "argument")
            return Argument(symbol, name + text, choices, default, escape, number)

        low = rng.randint(-3, 1)
        high = low + rng.randint(1, 3)
        ranges = [(low, high, high - low + 1), (low, low + 1, 2), ("-cap", 1, 4), (0, "cap", 3)]
        for loop in scope.values():
            if (loop.role, loop.kind) == ("loop", "Day"):
                ranges += [(0, loop.name, 4), (f"{loop.name} - 1", loop.name, 2)]
            if (loop.role, loop.kind) == ("loop", "Item"):
                ranges += [(0, f"room[{loop.name}]", 3)] * 2
        for lo, hi, choices in ranges:
            default = f"max({lo}, min({hi}, {x.make('int', public, 1).text}))"
            span = f"{lo}..{hi}" if " " not in str(lo) else f"({lo})..{hi}"
            yield option("int", (), f": int in {span}", choices, default, f"{name} == {hi}", name)
        yield option("bool", (), ": bool", 2, x.make("bool", public, 1).text, name, name)
        for kind, table in zip(SETS, ("weight", "slope", "demand"), strict=True):
            default, escape = x.make(kind, public, 1).text, f"{name} == first({kind})"
            yield option(kind, (), f": {kind}", x.sizes[kind], default, escape, f"{table}[{name}]")

        axis, k = rng.choice(SETS), x.fresh("k")
        cells, head, each = x.sizes[axis], f"{name}[first({axis})]", f"for {k} in {axis}"
        for kind, text, choices, value, escape, number in (
            ("bool", "bool", 2, f"{k} == last({axis})", head, f"sum({name})"),
            ("int", "int in -1..1", 3, "0", f"{head} == 1", f"sum({name})"),
            ("Way", "Way", x.sizes["Way"], "north", f"{head} == south", f"slope[{head}]"),
        ):
            text, default = f"[{axis}]: {text}", f"[{value} {each}]"
            yield option(kind, (axis,), text, choices**cells, default, escape, number)
        text = f"[{k} in Item]: int in 0..room[{k}]"
        choices, default = 3 ** x.sizes["Item"], f"[room[{k}] for {k} in Item]"
        yield option("int", ("Item",), text, choices, default, f"max({name}) == 0", f"sum({name})")
        choices, corner = 2 ** (x.sizes["Way"] * x.sizes["Day"]), f"{name}[south, 1]"
        default = f"[{k} == north for {k} in Way for {x.fresh('k')} in Day]"
        yield option("bool", ("Way", "Day"), "[Way, Day]: bool", choices, default, corner, corner)

    def block(self, scope, place, length):
        """Statements with no decision in them."""
        lines = []
        for _ in range(length):
            makers = [self.score] * 4 + [self.update] * 4 + [self.local] * 2 + [self.tell]
            if place.nesting < 3:
                makers += [self.branch, self.branch, self.loop]
            if self.exits(place):
                makers += [self.leave] * 2
            if place.escape:
                makers += [self.require] * 2
            maker = self.rng.choice(makers)
            more, scope = maker(scope, place)
            lines += more
            if maker == self.local:
                lines += self.score(scope, place)[0]
        return lines

    def exits(self, place):
        return ["break"] * place.in_loop + ["stop"] * self.stops

    def leave(self, scope, place):
        when = self.x.make(self.condition, scope, 1)
        return [f"if {when.text}:", *indent([self.rng.choice(self.exits(place))])], scope

    def score(self, scope, place):
        value = self.x.within(self.number, scope, max(1, 600 // place.times)).text
        if self.rng.random() < 0.1:
            value = f"secret[{self.x.make('Item', scope, 0).text}] * {operand(value)}"
        total, sign = self.rng.choice(("gain", "gain", "loss")), self.rng.choice(("+=", "-="))
        return [f"{total} {sign} {value}"], scope

    def update(self, scope, place):
        rng = self.rng
        target = rng.choice([s for s in scope.values() if s.role in ("state", "var")])
        cell = self.x.cell(target, scope, rng.choice((0, 0, 1)))
        added = self._added.get(target.name, 0)
        step = min(3, (ADDED - added) // place.times)
        if target.kind in ("int", "real", "flow") and step and rng.random() < 0.6:
            self._added[target.name] = added + step * place.times
            value, sign = self.x.within(target.kind, scope, step, 1), rng.choice(("+=", "-="))
        else:
            value, sign = self.x.within(target.kind, scope, ASSIGNED), "="
        return [f"{cell} {sign} {value.text}"], scope

    def local(self, scope, place):
        rng, x = self.rng, self.x
        kind, name = rng.choice(self.local_kinds), x.fresh("v")
        if rng.random() < 0.4:
            value = x.within(kind, scope, ASSIGNED, 1)
            line = f"var {name}: {'real' if kind == 'flow' else kind} = {value.text}"
            return [line], declare(scope, Symbol(name, kind, (), stored_size(kind), "var"))
        members = [x.member(s) for s in rng.sample(SETS, rng.choice((0, 0, 0, 1, 1, 2)))]
        value = x.make(kind, declare(scope, *members))
        axes = ", ".join(f"{m.name} in {m.kind}" for m in members)
        symbol = Symbol(name, kind, tuple(m.kind for m in members), value.size, "let")
        return [f"let {name}{f'[{axes}]' if axes else ''} = {value.text}"], declare(scope, symbol)

    def require(self, scope, place):
        # A lone random condition fails too often, and a spec with no legal plan tests little.
        parts = [operand(self.x.make(self.condition, scope, 1).text) for _ in range(2)]
        if place.escape not in (None, "false"):
            parts[1] = place.escape
        return [f'require {" or ".join(parts)} "that is not allowed"'], scope

    def tell(self, scope, place):
        shown = self.rng.choice([s for s in scope.values() if s.role not in ("argument", "loop")])
        k = self.x.member("Day")
        keep = operand(self.x.make("bool", declare(scope, k), 1).text)
        lines = (
            f"reveal {shown.name}",
            f"reveal {self.x.cell(shown, scope, 0)}",
            f"reveal grid[{self.x.make('Item', scope, 0).text}, :]",
            f"reveal demand[{k.name}] for {k.name} in Day if {keep}",
            'say "The cap is {cap}."',
        )
        return [self.rng.choice(lines)], scope

    def branch_heads(self, scope):
        words = self.rng.choice((["if"], ["if"], ["if", "elif"]))
        heads = [f"{word} {self.x.make(self.condition, scope).text}:" for word in words]
        return heads + ["else:"] * (self.rng.random() < 0.6)

    def branch(self, scope, place):
        place = place._replace(nesting=place.nesting + 1)
        lines = []
        for head in self.branch_heads(scope):
            lines += [head, *indent(self.block(scope, place, self.rng.randint(1, 2)))]
        return lines, scope

    def loop_head(self, scope):
        """A loop's first line, the scope inside it, and the most rounds that it makes."""
        if self.rng.random() < 0.6:
            member = self.x.member(self.rng.choice(SETS))
            head = f"for {member.name} in {member.kind}:"
            return head, declare(scope, member), self.x.sizes[member.kind]
        counts = [("2", 2), ("3", 3), ("cap", 2), ("len(Way)", self.x.sizes["Way"])]
        counts += [(s.name, 3) for s in scope.values() if (s.role, s.kind) == ("loop", "Day")]
        text, count = self.rng.choice(counts)
        return f"repeat {text}:", scope, count

    def loop(self, scope, place):
        head, inner, count = self.loop_head(scope)
        place = place._replace(times=place.times * count, in_loop=True, nesting=place.nesting + 1)
        return [head, *indent(self.block(inner, place, self.rng.randint(1, 2)))], scope


class ContinuousPlay(Play):
    """Whatever is stored is a "flow", so that no factor depends on a real argument by any route."""

    condition = "test"
    number = "flow"
    local_kinds = ("flow",)

    def arguments(self, scope, budget, count):
        finite = super().arguments(scope, budget // 2, max(0, count - self.rng.randint(0, 1)))
        if count == 0 or budget < 2:
            return finite
        name = self.x.fresh("a")
        low, high = self.rng.choice((("0", "3"), ("-2", "2.5"), ("0.5", "cap"), ("-1.5", "0")))
        axes, text, default, cell = (), name, high, name
        if budget >= 8 and self.rng.random() < 0.3:
            axes, text, cell = ("Way",), f"{name}[Way]", f"{name}[north]"
            default = f"[{high} for {self.x.fresh('k')} in Way]"
        symbol = Symbol(name, "flow", axes, 3, "argument")
        text += f": real in {low}..{high}"
        return [Argument(symbol, text, 2, default, f"{cell} >= {high} - 0.25", cell), *finite]


def _public(scope):
    """What a default may read beyond doubt: a local may have been built from an argument."""
    return {name: s for name, s in scope.items() if s.role in ("param", "loop", "state")}

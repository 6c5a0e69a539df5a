"""The `let`s that only the default policy reads. They are no part of the mechanism."""

from collections import Counter

from vhd.compiler import ir


def without_default_lets(play: ir.Block) -> ir.Block:
    """`play` without its default moves, and without each `let` that nothing else reads."""

    def prune(block: ir.Block) -> ir.Block:
        kept = (
            statement
            for statement in block
            if not isinstance(statement, ir.Define)
            or statement.symbol.kind != "let"
            or statement.symbol in read
        )
        return tuple(ir.with_bodies(statement, prune) for statement in kept)

    while True:
        read = ir.mentions(play)
        play, before = prune(play), play
        if play == before:
            return play


class Deferred(dict[int, list[ir.Define]]):
    """By the id of a decision: the `let`s just before it that only its defaults read."""

    def removed_from(self, block: ir.Block) -> ir.Block:
        """The block's own statements, less those `let`s."""
        lets = {id(let) for statement in block for let in self.get(id(statement), ())}
        return tuple(statement for statement in block if id(statement) not in lets)


def deferred_lets(play: ir.Block) -> Deferred:
    reads = Counter(ref.symbol for ref in ir.find(play, ir.Ref))
    blocks = [play, *(body for s in ir.find(play, ir.Statement) for body in ir.bodies(s))]
    deferred = Deferred()
    for block in blocks:
        for position, decision in enumerate(block):
            if not isinstance(decision, ir.Decision):
                continue
            lets = deferred[id(decision)] = []
            own = Counter(ref.symbol for ref in ir.find(decision.defaults, ir.Ref))
            for define in reversed(block[:position]):
                if not isinstance(define, ir.Define) or define.symbol.kind != "let":
                    break
                if 0 < own[define.symbol] == reads[define.symbol]:
                    lets.insert(0, define)
                    own.update(ref.symbol for ref in ir.find(define, ir.Ref))
    return deferred

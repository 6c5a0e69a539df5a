"""The rules with a slot for each name, description and message, which a skin fills.

A slot's key is the spec's name, or `order()` for a tool and `order(qty)` for its argument.
"""

import re
from typing import Any

from vhd.compiler import ir
from vhd.compiler.emit.printer import template
from vhd.compiler.emit.rules import Words
from vhd.compiler.support.builtins import BUILTINS

LETTERS = 2  # an index as short as `p` is kept, and a skin's names are longer
CHARACTERS = 5_300  # of a skin as compact JSON: under 1,500 tokens
CHARACTERS_A_NAME = 170  # which a family with many names is allowed instead
KEYWORDS = {
    "and", "not", "for", "else", "true", "false", "int", "real", "bool", "sum", "any", "all",
    "len", "first", "last", "argmin", "argmax", "default", "python", "get_status", "get_rules",
}  # fmt: skip


class Slots(Words):
    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.tools = (*family.actions, *family.probes)
        self.values = family.declared("param", "state", "total")
        self.keys = {symbol: symbol.name for symbol in family.symbols}
        for tool in self.tools:
            self.keys |= {a.symbol: f"{tool.name}({a.symbol.name})" for a in tool.arguments}
        shown = (family.initial, family.objective, self.play, family.probes)
        self.locals = sorted(
            {
                symbol.name
                for symbol in ir.bound_in(shown) - self.keys.keys()
                if symbol.kind in ("let", "var") or len(symbol.name) > LETTERS
            }
            - self.top_level
        )
        self.messages: dict[str, ir.Text] = {}
        self._message_keys: dict[str, str] = {}
        for node in ir.walk(family.play):
            if isinstance(node, ir.Require | ir.Say):
                self._add_message(node.message)
        self.placeholders = [
            symbol.name
            for symbol in family.declared("set", "param")
            if symbol.kind == "set" or (symbol.visible and not symbol.axes)
        ]
        functions = {builtin.written for builtin in BUILTINS.values()}
        self.reserved = sorted(KEYWORDS | {name for name in functions if name.isalpha()})
        self.length = max(CHARACTERS, CHARACTERS_A_NAME * (len(self.keys) + len(self.tools)))

    def _add_message(self, message: ir.Text) -> None:
        """Its key is its first words, so that editing one message leaves the others' keys."""
        if (text := template(message)) not in self._message_keys:
            stem = "_".join(re.findall(r"[a-z]+", text.lower())[:4]) or "message"
            key = f"{stem}_{len(self.messages)}" if stem in self.messages else stem
            self._message_keys[text] = key
            self.messages[key] = message

    def artifact(self) -> dict[str, Any]:
        return {
            "rules": self.rules(),
            "brief": self.brief(),
            "locals": self.locals,
            "messages": {
                key: {
                    "text": template(text),
                    "fields": [ref.symbol.name for ref in ir.find(text, ir.Ref)],
                }
                for key, text in self.messages.items()
            },
            "placeholders": self.placeholders,
            "reserved": self.reserved,
            "length": self.length,
        }

    def name(self, symbol: ir.Symbol) -> str:
        if symbol in self.keys or symbol.name in self.locals or symbol.name in self.top_level:
            return f"{{names[{self.keys.get(symbol, symbol.name)}]}}"
        return super().name(symbol)

    def constant(self, value: ir.Const) -> str:
        text = super().constant(value)
        return f"{{names[{text}]}}" if value.type.set and value.type.set.members else text

    def tool_name(self, tool: ir.Tool) -> str:
        return f"{{names[{tool.name}()]}}"

    def described(self, subject: ir.Family | ir.Symbol | ir.Tool) -> str:
        if isinstance(subject, ir.Family):
            return ""
        return f"{{about[{subject.name}{'()' * isinstance(subject, ir.Tool)}]}}"

    def goal(self) -> str:
        return f"{{goal}}, which is `{super().goal()}`"

    def told(self, message: ir.Text) -> str:
        return f"{{told[{self._message_keys[template(message)]}]}}"

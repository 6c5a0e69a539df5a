"""An instance's presentation in a skin's words, and in one layout."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Message, Move
from vhd.runtime.presentation import LOOKUPS, Presentation
from vhd.runtime.problem import Problem
from vhd.runtime.skins import desk
from vhd.runtime.skins.checks import Content
from vhd.runtime.skins.layout import Chance, Layout
from vhd.runtime.skins.lookups import FreeTool, Lookups
from vhd.runtime.skins.replies import RENDERERS, markdown
from vhd.runtime.skins.shapes import Argument, keyed
from vhd.runtime.skins.tables import Table, tables
from vhd.runtime.skins.words import Words, claim, one_line
from vhd.runtime.tool_schemas import parameters, terms, tool_schema

MAX_NAME = 58  # servers take 64 characters, and a clash adds a few
DRAFT_WORDS = (
    ("draft", "review", "discard"),
    ("stage", "preview", "clear"),
    ("edit", "show", "reset"),
)


class Dressed(Presentation):
    def __init__(self, problem: Problem, content: Content | None, layout: Layout) -> None:
        self.content, self.layout = content, layout
        self.words = words = Words(problem, content, layout.seed)
        super().__init__(words.problem)
        self.playable = {words.names[f"{tool}()"]: tool for tool in self.playable}
        if content:
            self.lookups = {lookup: lookup for lookup in LOOKUPS}
        self.render = RENDERERS[layout.replies]
        drafted = [
            name
            for name, about in self.interface["actions"].items()
            if layout.drafts and about["arguments"]
        ]
        self.arguments = {
            tool: {
                name: Argument(name, about, words, layout.shape, tool in drafted)
                for name, about in words.renamed.arguments_of(tool).items()
            }
            for tool in self.playable.values()
        }
        self._taken = {name.casefold() for name in (*self.playable, *self.lookups)}
        verbs = Chance(layout.seed, "drafts").pick(DRAFT_WORDS) if drafted else ()
        # For each action that is drafted, the tools that fill, show and empty its draft.
        self.draft_tools = {
            action: [claim(f"{self.tool_name(action)[:48]}_{verb}", self._taken) for verb in verbs]
            for action in drafted
        }

    def name(self, key: str) -> str:
        return self.words.names[key]

    def say(self, message: Message) -> str:
        return self.words.say(message)

    def out_of_bounds(self, move: Move, loops: Mapping[str, int]) -> str | None:
        return self.words.renamed.out_of_bounds(move, loops)

    def argument_names(self, tool: str) -> list[str]:
        return list(self.arguments[tool])

    def array(self, value: Value, axes: list[str]) -> Value:
        return keyed(value, axes, self.sets)

    def loop_names(self, loops: Mapping[str, str]) -> list[str]:
        taken: set[str] = set()
        return [
            claim(self.words.names.get(name) or self.words.noun(over), taken)
            if self.content
            else name
            for name, over in loops.items()
        ]

    def compiled(self, part: str) -> str:
        return self.words.text(part) if self.content else super().compiled(part)

    def introduction(self) -> list[str]:
        if not self.content:
            return []
        story = (self.words.filled(self.content[part]) for part in ("scenario", "instructions"))
        return [f"# {one_line(self.content['title'])}", *story]

    def data_section(self, form: str) -> str:
        if form != "agentic" or (self.layout.access, self.layout.replies) == ("prompt", "json"):
            return super().data_section(form)
        members = self.listed({})
        if self.layout.access == "prompt":
            shown = (table for table in self._tables if table.figures)
            figures = [f"{table.name}:\n\n{markdown(table.by_name())}" for table in shown]
        elif sources := [f"`{name}`" for name, tool in self.free.items() if tool.has_figures]:
            figures = [
                f"The fixed values that are not hidden are on record: see {', '.join(sources)}."
            ]
        else:
            figures = []
        return "\n\n".join([f"The members, in order:\n\n{members}"] * bool(members) + figures)

    def how_to(self, form: str) -> str:
        how = super().how_to(form)
        if form != "written" and self.draft_tools:
            drafted = " and ".join(f"`{self.tool_name(action)}`" for action in self.draft_tools)
            how += f" The arguments of {drafted} are first entered in a draft, which is free."
        return how

    @cached_property
    def _tables(self) -> list[Table]:
        return tables(self.words)

    @cached_property
    def free(self) -> dict[str, FreeTool]:
        """The tools that dressing adds. Each is given what was sent, and the episode's desk."""
        free = {tool.name: tool for tool in self._draft_tools()}
        taken = set(self._taken)

        def add(tools: Iterable[FreeTool]) -> None:
            free.update((claim(tool.name[:MAX_NAME], taken), tool) for tool in tools)

        add(Lookups(self._tables, self.words, self.layout).tools())
        wanted = self.layout.tools - len(self.playable) - len(self.lookups)
        for group in desk.fillers(self.words):
            add(group)
            if len(free) >= wanted:
                break
        return free

    def _draft_tools(self) -> Iterator[FreeTool]:
        for action, (stage, review, discard) in self.draft_tools.items():
            name, arguments = self.tool_name(action), self.arguments[action]
            properties = self._properties(action)
            yield FreeTool(
                stage,
                f"Enter values in the draft for `{name}`. What you leave out stays as it was.",
                partial(desk.add_to_draft, action, arguments),
                properties,
                tuple(properties) if len(arguments) > 1 else (),
            )
            run = partial(desk.review_draft, action, arguments)
            yield FreeTool(review, f"Show the draft for `{name}`, without trying it out.", run)
            run = partial(desk.discard_draft, action)
            yield FreeTool(discard, f"Empty the draft for `{name}`.", run)

    def _properties(self, tool: str) -> dict[str, Any]:
        properties, plain = {}, parameters(self.problem, tool)
        for (name, schema), argument in zip(plain.items(), self.arguments[tool].values()):
            for _ in argument.axes:
                schema = schema["items"]
            about = self.words.about.get(f"{tool}({name})", "")
            properties[argument.name] = argument.schema(schema, about)
        return properties

    def tools(self) -> list[dict[str, Any]]:
        tools = [self.lookup_tool(lookup) for lookup in LOOKUPS]
        for name, tool in self.playable.items():
            notes = [_sentence(self.words.about[f"{tool}()"]), *terms(self.problem, tool)]
            if tool in self.draft_tools:
                notes.append(
                    f"It submits the draft made with `{self.draft_tools[tool][0]}`, which is "
                    "emptied if it is accepted."
                )
            properties = {} if tool in self.draft_tools else self._properties(tool)
            tools.append(tool_schema(name, " ".join(filter(None, notes)), properties))
        for name, free in self.free.items():
            required = [key for key in free.properties if key not in free.optional]
            description = f"{_sentence(free.description)} Free."
            tools.append(tool_schema(name, description, free.properties, required))
        return Chance(self.layout.seed, "order").shuffled(tools)

    def tool_names(self) -> list[str]:
        return sorted([*super().tool_names(), *self.free])


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()

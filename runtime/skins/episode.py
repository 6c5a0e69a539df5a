"""An episode of a dressed instance. Its own tools lead to the same moves as the spec's."""

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move
from vhd.runtime.calls import Malformed, by_name, read_arguments
from vhd.runtime.episode import Episode
from vhd.runtime.instance import Instance
from vhd.runtime.observations import Report
from vhd.runtime.plans import Call
from vhd.runtime.problem import Step
from vhd.runtime.skins.desk import Desk
from vhd.runtime.skins.dressed import Dressed


class DressedEpisode(Episode):
    _presentation: Dressed

    def __init__(self, instance: Instance, form: str) -> None:
        super().__init__(instance, form)
        self._desk = Desk(self._presentation.words)

    def calls_for(self, step: Step) -> list[Call]:
        try:
            move = step["action"], read_arguments(self._problem, step["action"], step["args"])
        except (KeyError, Malformed):
            return super().calls_for(step)  # no step of this family: the reply will say so
        return self.calls_of(move)

    def calls_of(self, move: Move) -> list[Call]:
        dressed, (tool, values) = self._presentation, move
        arguments = dressed.arguments[tool].values()
        sent = {argument.name: argument.write(value) for argument, value in zip(arguments, values)}
        if self._is_drafted(tool):
            return [(dressed.draft_tools[tool][0], sent), (dressed.tool_name(tool), {})]
        return [(dressed.tool_name(tool), sent)]

    def _is_drafted(self, tool: str) -> bool:
        return tool in self._presentation.draft_tools and self.form != "written"

    def _other_tool(self, name: str, sent: object) -> Report:
        if (tool := self._presentation.free.get(name)) is None:
            return super()._other_tool(name, sent)
        return tool.run(by_name(name, sent, tool.properties, tool.optional), self._desk)

    def _read(self, tool: str, sent: object) -> list[Value]:
        dressed = self._presentation
        arguments, name = dressed.arguments[tool], dressed.tool_name(tool)
        if not self._is_drafted(tool):
            given = by_name(name, sent, arguments)
            return [argument.value(given[key]) for key, argument in arguments.items()]
        staged = self._desk.stage(tool, arguments, by_name(name, sent, arguments, arguments))
        for missing in arguments:
            if missing not in staged:
                stage = dressed.draft_tools[tool][0]
                raise Malformed(f"The draft lacks `{missing}`: enter it with `{stage}`.")
        return [argument.whole(staged[key]) for key, argument in arguments.items()]

    def _act(self, move: Move) -> Report:
        return self._noted(move, super()._act(move))

    def _probe(self, move: Move) -> Report:
        return self._noted(move, super()._probe(move))

    def _noted(self, move: Move, report: Report) -> Report:
        accepted = "error" not in report
        if accepted:
            self._desk.drafts.pop(move[0], None)
        self._desk.history.append((move, accepted))
        return report

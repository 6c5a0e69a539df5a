"""An episode of a dressed instance. Its own tools lead to the same moves as the spec's."""

from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move
from vhd.runtime.calls import Malformed, by_name, read_arguments
from vhd.runtime.episode import Episode
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Step
from vhd.runtime.skins.desk import Desk
from vhd.runtime.skins.dressed import Dressed


class DressedEpisode(Episode):
    _presentation: Dressed

    def __init__(self, instance: Instance, form: str) -> None:
        super().__init__(instance, form)
        self._desk = Desk()

    def calls_for(self, step: Step) -> list[tuple[str, object]]:
        dressed, tool = self._presentation, step["action"]
        try:
            arguments = dressed.arguments[tool]
            values = read_arguments(self._problem, tool, step["args"])
        except (KeyError, Malformed):
            return super().calls_for(step)  # no step of this family: the reply will say so
        sent = {argument.name: argument.write(value) for argument, value in zip(arguments, values)}
        if tool in dressed.draft_tools and self.form != "written":
            return [(dressed.draft_tools[tool][0], sent), (dressed.tool_name(tool), {})]
        return [(dressed.tool_name(tool), sent)]

    def _dispatch(self, name: str, sent: object) -> tuple[bool, dict[str, Any]]:
        dressed = self._presentation
        if name not in dressed.playable and (tool := dressed.free.get(name)):
            return True, tool.run(by_name(name, sent, tool.properties, tool.optional), self._desk)
        return super()._dispatch(name, sent)

    def _read(self, tool: str, sent: object) -> list[Value]:
        dressed = self._presentation
        arguments, name = dressed.arguments[tool], dressed.tool_name(tool)
        known = [argument.name for argument in arguments]
        drafted = tool in dressed.draft_tools and self.form != "written"
        staged = self._desk.stage(tool, arguments, by_name(name, sent, known, known * drafted))
        for missing in known:
            if missing not in staged:
                stage = dressed.draft_tools[tool][0]
                raise Malformed(f"The draft lacks `{missing}`: enter it with `{stage}`.")
        return [argument.whole(staged[argument.name]) for argument in arguments]

    def _play(self, move: Move) -> tuple[bool, dict[str, Any]]:
        ok, report = super()._play(move)
        if ok:
            self._desk.drafts.pop(move[0], None)
        self._desk.history.append((move, ok))
        return ok, report

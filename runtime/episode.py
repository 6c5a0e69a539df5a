"""One play of an instance: turns, probes, transactional calls and the reward."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from vhd.compiler.errors import DataError, LocatedError, did_you_mean
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move, Refusal
from vhd.compiler.support.values import quoted
from vhd.runtime.answers import answered_calls
from vhd.runtime.calls import Malformed, by_name, read_arguments, text_argument
from vhd.runtime.instance import Instance
from vhd.runtime.observations import Report
from vhd.runtime.plans import Call
from vhd.runtime.presentation import to_json
from vhd.runtime.problem import Run, Step
from vhd.runtime.sandbox import Sandbox

FORMS = ("agentic", "informed", "written")


class Reply:
    """Its content is put together when it is first read, which a replay may never do."""

    __slots__ = ("_data", "_render", "ok")

    def __init__(
        self,
        ok: bool,
        data: Report | Callable[[], Report],
        render: Callable[[Report], str] = to_json,
    ) -> None:
        self.ok, self._data, self._render = ok, data, render

    @property
    def data(self) -> Report:
        if callable(self._data):
            self._data = self._data()
        return self._data

    @property
    def text(self) -> str:
        return self._render(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reply) and (self.ok, self.data) == (other.ok, other.data)

    def __repr__(self) -> str:
        return f"Reply(ok={self.ok}, data={self.data})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Reply, (self.ok, self.data, self._render)


class Episode:
    """A player may be shown `prompt`, `tools` and replies. The other attributes are the host's."""

    def __init__(self, instance: Instance, form: str) -> None:
        if form not in FORMS:
            hint = did_you_mean(str(form), FORMS, f"choose from {', '.join(FORMS)}")
            raise DataError(f"unknown form {quoted(form)}; {hint}")
        self.instance, self.form = instance, form
        self._problem, self._presentation = instance.problem, instance.presentation
        self._fits = self._problem.replay.TOOLS["fits"]
        self.turns_left: int = self._problem.turns
        self.calls = self.python_calls = 0
        self.moves: list[Move] = []
        self.probes: Counter[str] = Counter()
        self.probe_costs: Value = 0
        # finished, out_of_turns, out_of_calls, abandoned, bad_answer or spec_error
        self.ending: str | None = None
        self.error: LocatedError | None = None
        self.objective: Value = None
        self.unclipped: float | None = None
        with self._problem.tracing:
            self._run = Run(self._problem)
            self._opening = self._report({}, True)

    @property
    def done(self) -> bool:
        return self.ending is not None

    @property
    def reward(self) -> float | None:
        """0 until play is finished. None after a spec error, which is not the player's doing."""
        return None if self.error else min(1.0, max(0.0, self.unclipped or 0.0))

    @cached_property
    def prompt(self) -> str:
        with self._problem.tracing:
            return self._presentation.prompt(self.form, self._opening())

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        if self.form == "written":
            return [self._presentation.lookup_tool("python")]
        with self._problem.tracing:
            return self._presentation.tools()

    def call(self, name: str, arguments: object = None) -> Reply:
        """Calls a tool. Bad input never raises: the reply says what to fix."""
        if self.ending:
            return self._last_word("The episode is over.")
        self.calls += 1
        presentation = self._presentation
        name = name.strip() if isinstance(name, str) else ""
        tool = presentation.playable.get(name)
        try:
            try:
                report = self._play(tool, arguments) if tool else self._look_up(name, arguments)
            except Malformed as fault:
                report = {"error": str(fault)}
            ok = "error" not in report
            if self.form == "written":  # a step shows nothing, and a faulty one ends the episode
                with_status = False
                if tool and ok:
                    report = {}
                elif tool:
                    self.ending = "bad_answer"
            else:
                in_play = tool or presentation.lookups.get(name) in ("get_status", "get_rules")
                with_status = ok and bool(in_play)
            return Reply(ok, self._report(report, with_status), presentation.render)
        except ArithmeticError as fault:
            # The cause may quote hidden data, so only the host is told it.
            self.ending = "spec_error"
            self.error = self._problem.spec.locate(fault, self._problem.seed)
            return self._last_word("The environment has failed.")

    def answer(self, plan: object) -> Reply:
        """Plays a whole plan, as a model's text or as a list of steps, and ends the episode."""
        if self.ending:
            return self._last_word("The episode is over.")
        error = "The answer holds no plan."
        try:
            for call in answered_calls(plan, self._presentation, self._problem, self.calls_for):
                self.calls -= 1  # a plan is one answer, however many steps it has
                reply = self.call(*call)
                if self.ending:
                    return reply
                if not reply.ok:
                    raise Malformed(reply.data["error"])
                error = "The plan ends before the episode does."
        except Malformed as fault:
            error = str(fault)
        self.ending = "bad_answer"
        return self._last_word(error)

    def calls_for(self, step: Step) -> list[Call]:
        """The calls that make a step of a plan, or a probe in the same format, with these tools."""
        return [(step["action"], step["args"])]

    def calls_of(self, move: Move) -> list[Call]:
        """As `calls_for`, for a step whose arguments have been read."""
        return [(move[0], self._problem.step_of(move)["args"])]

    def close(self) -> None:
        """The player has left. An episode that was not finished scores 0."""
        self.ending = self.ending or "abandoned"

    def _last_word(self, error: str) -> Reply:
        return Reply(False, {"error": error, "done": True}, self._presentation.render)

    @cached_property
    def _sandbox(self) -> Sandbox:
        return Sandbox()

    def _look_up(self, name: str, sent: object) -> Report:
        """Any call that takes no turn."""
        lookup = self._presentation.lookups.get(name)
        if lookup == "python":
            self.python_calls += 1
            return self._sandbox.run(text_argument(by_name(name, sent, ["code"]), "code"))
        if self.form == "written":
            python = self._presentation.name_of("python")
            raise Malformed(f"The only tool is `{python}`. Give your plan as your answer.")
        if lookup is None:
            return self._other_tool(name, sent)
        by_name(name, sent, ())
        return {"rules": self._presentation.rules} if lookup == "get_rules" else {}

    def _other_tool(self, name: str, sent: object) -> Report:
        known = self._presentation.tool_names()
        hint = did_you_mean(name[:100], known, f"the tools are {', '.join(known)}.")
        raise Malformed(f"Unknown tool {quoted(name)}; {hint}")

    def _read(self, tool: str, sent: object) -> list[Value]:
        return read_arguments(self._problem, tool, sent)

    def _play(self, tool: str, sent: object) -> Report:
        presentation, decision = self._presentation, self._run.decision
        assert decision
        is_action = tool in decision.actions
        if not is_action and tool in self._problem.spec.interface["actions"]:
            offered = " or ".join(map(presentation.tool_name, decision.actions))
            name = presentation.tool_name(tool)
            raise Malformed(f"`{name}` cannot be called now; call {offered}.")
        move = tool, self._read(tool, sent)
        fits = self._fits[tool](self._problem.values, decision.loops, move[1])
        if not fits and (fault := presentation.out_of_bounds(move, decision.loops)):
            raise Malformed(fault)
        self.turns_left -= 1
        return self._act(move) if is_action else self._probe(move)

    def _act(self, move: Move) -> Report:
        try:
            self._run.play(move)
        except Refusal as refusal:
            # Play is deterministic, so running the accepted moves again undoes the refused one.
            self._run = Run(self._problem, self.moves)
            self._run.shown.clear()
            return {"error": f"Refused: {self._presentation.say(refusal.message)}"}
        self.moves.append(move)
        return {}

    def _probe(self, move: Move) -> Report:
        (tool, arguments), problem = move, self._problem
        tools, values = problem.replay.TOOLS, problem.values
        limit = tools["limit"][tool](values)
        if limit is not None and self.probes[tool] >= limit:
            name = self._presentation.tool_name(tool)
            return {"error": f"Refused: `{name}` may be called at most {max(0, limit)} times."}
        cost = tools["cost"][tool](values, *arguments)
        tools["probe"][tool](values, self._run.state, self._run.shown, *arguments)
        self.probes[tool] += 1
        self.probe_costs += cost
        report = {"cost": round(cost, 10)} if cost else {}
        if limit is not None:
            report["calls_left"] = limit - self.probes[tool]
        return report

    def _report(self, report: Report, with_status: bool) -> Callable[[], Report]:
        """Ends the episode if it is over, and adds to a reply what the player can now see."""
        run = self._run
        if run.decision is None:
            self._finish()
        elif self.turns_left <= 0:
            self.ending = "out_of_turns"
        elif self.calls >= self._presentation.most_calls:
            self.ending = "out_of_calls"
        events = run.shown.copy()
        run.shown.clear()
        sight = (events, None if self.ending else run.decision, run.state) if with_status else None
        return partial(self._presentation.report, report, sight, self.turns_left, self.ending)

    def _finish(self) -> None:
        self.ending = "finished"
        self.instance.check_not_beaten(self._run.objective)
        self.objective = self._run.objective - self._problem.spec.sense * self.probe_costs
        self.unclipped = self.instance.score(self.objective)

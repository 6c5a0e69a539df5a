"""One stored episode as the viewer steps through it, with what each move gave up."""

import json
from collections.abc import Iterator
from itertools import product
from typing import Any

from attrs import asdict

from vhd.compiler.errors import VhdError
from vhd.compiler.support.scalar import flatten
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.evaluation.records import Record
from vhd.runtime.evaluation.transcripts import Transcript
from vhd.runtime.messages import REASONING_KEYS, Message
from vhd.runtime.problem import Problem, Step
from vhd.runtime.regret import Regret, regrets

MAX_TEXT = 20_000  # characters of one message; the run keeps all of it

View = dict[str, Any]


def episode_view(dataset: Dataset, record: Record, messages: list[Message]) -> View:
    instance = dataset[record.id]
    transcript = Transcript(instance, record.form, replaying=True)
    steps, note = list(_steps(transcript, messages)), record.error
    if record.reward is not None and abs(record.reward - (transcript.reward or 0)) > 1e-9:
        note = f"Replay gives a reward of {transcript.reward}, not the stored one."
    try:
        moves = [_move(instance.plain.problem, each) for each in regrets(transcript.episode)]
    except VhdError as error:
        moves, note = [], note or f"No regrets: {error}"
    for step in steps:
        if (number := step.pop("move", None)) is not None and moves:
            step["move"] = moves[number]
    return asdict(record) | {
        "note": note,
        "prompt": _shortened(messages[0]["content"]) if messages else "",
        "optimum": instance.optimum,
        "baseline": instance.baseline,
        "gap": instance.gap,
        "steps": steps,
    }


def _steps(transcript: Transcript, messages: list[Message]) -> Iterator[View]:
    """A step for each call, each further move of a written plan, and each message with neither."""
    episode = transcript.episode
    stored = (message["content"] for message in messages if message["role"] == "tool")
    moves, costs = 0, 0
    for message in (message for message in messages if message["role"] == "assistant"):
        reasoning = next((str(message[key]) for key in REASONING_KEYS if message.get(key)), "")
        words = {"reasoning": _shortened(reasoning), "said": _shortened(message["content"])}
        for call, reply in transcript.exchanges(message):
            step: View = {**words, "tool": "answer", "reply": reply.text, "ok": reply.ok}
            if call:
                tool, sent = call["function"]["name"], call["function"]["arguments"]
                is_python = tool.strip() == transcript.python_tool  # which replay does not run
                step["tool"], step["ok"] = _shortened(tool), reply.ok or is_python
                step["sent"] = _shortened(_code(sent) if is_python else sent)
                step["reply"] = _shortened(next(stored, reply.text))
            step["cost"], costs, words = episode.probe_costs - costs, episode.probe_costs, {}
            made, moves = range(moves, len(episode.moves)), len(episode.moves)
            if call and len(made) == 1:
                yield step | {"move": made[0]}
            else:
                yield step
                yield from ({"tool": episode.moves[k][0], "ok": True, "move": k} for k in made)
        if words:
            yield {**words, "tool": "no call", "ok": False}


def _code(sent: str) -> str:
    try:
        return str(json.loads(sent)["code"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return sent


def _move(problem: Problem, regret: Regret) -> View:
    played, best = regret.step, regret.best
    cells = _cells(problem, played)
    others = _cells(problem, best) if best and best["action"] == played["action"] else cells
    return {
        "played": played,
        "best": best,
        "regret": None if regret.dead_end else regret.amount,
        "attainable": regret.attainable,
        "changes": [
            [name, cells[name], others[name]] for name in cells if cells[name] != others[name]
        ],
    }


def _cells(problem: Problem, step: Step) -> dict[str, object]:
    cells = {}
    for name, about in problem.arguments_of(step["action"]).items():
        places = product(*map(problem.sets.labels, about["axes"]))
        for place, value in zip(places, flatten(step["args"][name], len(about["axes"]))):
            cells[f"{name}[{', '.join(map(str, place))}]" if place else name] = value
    return cells


def _shortened(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    left_out = f"\n[{len(text) - MAX_TEXT:,} characters left out]\n"
    return text[: MAX_TEXT // 2] + left_out + text[-MAX_TEXT // 2 :]

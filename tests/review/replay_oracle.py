"""Whether two specs behave differently, judged by sampling and playing both.

It shares no code with the comparison or with the search for witnesses.
"""

import random

import vhd
from vhd.runtime.problem import Problem

EPISODES = 4
ATTEMPTS = 40  # calls in one episode


class Recording:
    """Instances of a family, random calls on each, and all that came of them."""

    def __init__(self, family, seeds):
        small = {
            name: 3 for name, about in family.interface["sets"].items() if not about["members"]
        }
        self.cases = [(seed, None, small if seed % 2 else None) for seed in range(seeds)]
        self.cases += [(0, level, None) for level in family.levels]
        self.scripts, self.seen = [], []
        for case in self.cases:
            found = _drawn(family, case)
            scripts = (
                _scripts(found, random.Random(case[0])) if isinstance(found, vhd.Instance) else []
            )
            self.scripts.append(scripts)
            self.seen.append(_observed(found, scripts))

    def differs(self, family):
        return any(
            not close(_observed(_drawn(family, case), scripts), seen)
            for case, scripts, seen in zip(self.cases, self.scripts, self.seen)
        )


def _drawn(family, case):
    seed, level, overrides = case
    try:
        if level:  # levels are large, so their numbers are compared without being solved
            return Problem(family, {}, seed, level).data()
        return family.sample(seed, None, overrides)
    except vhd.VhdError as error:
        return type(error).__name__


def _scripts(instance, rng):
    scripts = [instance.plan, instance.default_plan]
    interface = instance.problem.spec.interface
    for _ in range(EPISODES):
        episode, script = instance.play(), []
        while not episode.done and len(script) < ATTEMPTS:
            offered = episode.call("get_status").data["actions"]
            probing = interface["probes"] and rng.random() < 0.15
            tool = rng.choice(list(interface["probes"]) if probing else offered)
            schema = next(t["function"] for t in episode.tools if t["function"]["name"] == tool)
            density = rng.random() ** 2
            arguments = schema["parameters"]["properties"].items()
            step = {"action": tool, "args": {k: _value(s, rng, density) for k, s in arguments}}
            trial = instance.play()
            replies = [trial.call(s["action"], s["args"]) for s in [*script, step]]
            if replies[-1].ok or rng.random() < 0.1:
                script.append(step)
                episode = trial
            elif rng.random() < 0.03:
                break
        scripts.append(script)
    return scripts


def _value(schema, rng, density):
    match schema["type"]:
        case "array":
            return [_value(schema["items"], rng, density) for _ in range(schema["minItems"])]
        case "boolean":
            return rng.random() < density
        case "string":
            return rng.choice(schema["enum"])
    low, high = schema.get("minimum", 0), schema.get("maximum", 0)
    if rng.random() > max(density, 0.3) or low > high:
        return low
    return rng.randint(low, high) if schema["type"] == "integer" else rng.uniform(low, high)


def _observed(found, scripts):
    if not isinstance(found, vhd.Instance):
        return found
    seen = [found.data, found.optimum, found.baseline, found.default_plan]
    for script in scripts:
        episode = found.play()
        lines = episode.prompt.partition("## Data")[2].split("\n")
        seen.append(sorted(line.split(" = ")[0] for line in lines if " = " in line))
        try:
            for step in script:
                reply = episode.call(step["action"], step["args"])
                # Which of two broken rules is named is a matter of wording.
                seen.append((reply.ok, {**reply.data, "error": None}))
        except vhd.OptimumBeaten:
            seen.append("beaten")
        seen.append((episode.ending, episode.objective))
    return seen


def close(a, b):
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(close(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(close, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return abs(a - b) <= 1e-6 + 1e-9 * abs(a)
    return a == b

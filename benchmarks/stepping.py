"""`episode.call` against a pyRDDLGym step on the same dynamics: python -m benchmarks.stepping"""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import pyRDDLGym

import vhd
from benchmarks.timing import EXAMPLES, print_header, print_row
from vhd.runtime.skins.layout import REPLIES, SHAPES, Layout

DOMAIN = Path(__file__).parent / "peers" / "rddl" / "inventory.rddl"
SIZES = ({"Product": 3, "Day": 6}, {"Product": 10, "Day": 30})
EPISODES = 200


def rddl_instance(data: dict[str, Any]) -> str:
    products, days = range(data["Product"]), range(data["Day"])
    facts = [f"{name.upper()} = {data[name]};" for name in ("truck", "shelf", "setup")]
    facts += [f"{n.upper()}(p{p}) = {data[n][p]};" for n in ("margin", "holding") for p in products]
    facts += [f"DEMAND(p{p}, d{d}) = {data['demand'][p][d]};" for p in products for d in days]
    facts += [f"NUMBER(d{d}) = {d + 1};" for d in days]
    return f"""
        non-fluents numbers {{
            domain = inventory;
            objects {{
                product : {{{", ".join(f"p{p}" for p in products)}}};
                day : {{{", ".join(f"d{d}" for d in days)}}};
            }};
            non-fluents {{ {" ".join(facts)} }};
        }}
        instance drawn {{
            domain = inventory; non-fluents = numbers;
            max-nondef-actions = pos-inf; horizon = {len(days)}; discount = 1.0;
        }}"""


def microseconds(start: Callable[[], Any], step: Callable[..., Any], calls: Sequence[Any]) -> float:
    """The median CPU time of a step, over episodes played in a row. Starting one is not timed."""
    times = []
    for _ in range(EPISODES):
        episode = start()
        before = time.process_time()
        for call in calls:
            step(episode, call)
        times.append(time.process_time() - before)
    return 1e6 * median(times) / len(calls)


def ours(start: Callable[[], vhd.Episode], steps: Sequence[Any]) -> list[float]:
    """For each step of a plan: the calls alone, and with their replies' text."""
    calls = [call for step in steps for call in start().calls_for(step)]
    players = (lambda e, call: e.call(*call), lambda e, call: e.call(*call).text)
    return [microseconds(start, player, calls) * len(calls) / len(steps) for player in players]


def played(instance: vhd.Instance, steps: Sequence[Any]) -> vhd.Episode:
    episode = instance.play()
    for step in steps:
        episode.call(step["action"], step["args"])
    return episode


def theirs(instance: vhd.Instance) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "drawn.rddl")).write_text(rddl_instance(instance.data))
        peer = pyRDDLGym.make(str(DOMAIN), str(path), enforce_action_constraints=True)
    orders = [
        {f"qty___p{p}": amount for p, amount in enumerate(step["args"]["qty"])}
        for step in instance.plan
    ]
    peer.reset()
    earned = sum(peer.step(order)[1] for order in orders)
    if abs(earned - (objective := played(instance, instance.plan).objective)) > 1e-6:
        raise SystemExit(f"the dynamics differ: {earned} and {objective}")
    return microseconds(peer.reset, lambda _, order: peer.step(order), orders)


def main() -> None:
    family = vhd.load(EXAMPLES / "inventory.vhd")
    instances = {"×".join(map(str, s.values())): family.sample(1000, overrides=s) for s in SIZES}
    print_header(
        "Inventory", "pyRDDLGym, µs a step", "call, µs", "ratio", "call and text, µs", "ratio"
    )
    for size, instance in instances.items():
        peer, (bare, with_text) = theirs(instance), ours(instance.play, instance.plan)
        print_row([size, peer, bare, peer / bare, with_text, peer / with_text])
    print_header("Inventory", "Other calls", "µs", "with text, µs")
    for size, instance in instances.items():
        probe = {"action": "audit", "args": {"p": "product_1"}}
        print_row([size, "a probe", *ours(instance.play, [probe])])
        too_much = [instance.data["shelf"]] * instance.data["Product"]
        late = partial(played, instance, instance.plan[:-1])
        refused = {"action": "order", "args": {"qty": too_much}}
        print_row([size, "a refusal on the last day", *ours(late, [refused])])
        for shape, replies in zip(SHAPES, REPLIES):
            dressed = instance.dressed(None, Layout(0, "prompt", shape, replies))
            print_row([size, f"dressed: {shape}, {replies}", *ours(dressed.play, instance.plan)])


if __name__ == "__main__":
    main()

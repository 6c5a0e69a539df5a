"""`episode.call` against a pyRDDLGym step on the same dynamics: python -m benchmarks.stepping"""

import tempfile
import time
from pathlib import Path
from typing import Any

import pyRDDLGym

import vhd
from benchmarks.timing import EXAMPLES, print_header, print_row

DOMAIN = Path(__file__).parent / "peers" / "rddl" / "inventory.rddl"
EPISODES = 300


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


def main() -> None:
    print_header(
        "Inventory", "pyRDDLGym, µs a step", "call, µs", "ratio", "call and text, µs", "ratio"
    )
    for sizes in ({"Product": 3, "Day": 6}, {"Product": 10, "Day": 30}):
        instance = vhd.load(EXAMPLES / "inventory.vhd").sample(1000, overrides=sizes)
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "drawn.rddl")).write_text(rddl_instance(instance.data))
            peer = pyRDDLGym.make(str(DOMAIN), str(path), enforce_action_constraints=True)
        orders = [
            {f"qty___p{p}": amount for p, amount in enumerate(step["args"]["qty"])}
            for step in instance.plan
        ]
        theirs = bare = with_text = 0.0
        for _ in range(EPISODES):
            peer.reset()
            first, second = instance.play(), instance.play()
            marks = [time.process_time()]
            earned = sum(peer.step(order)[1] for order in orders)
            marks.append(time.process_time())
            for step in instance.plan:
                first.call(step["action"], step["args"])
            marks.append(time.process_time())
            texts = [second.call(step["action"], step["args"]).text for step in instance.plan]
            marks.append(time.process_time())
            if abs(earned - first.objective) > 1e-6 or not all(texts):
                raise SystemExit(f"the dynamics differ: {earned} and {first.objective}")
            theirs += marks[1] - marks[0]
            bare += marks[2] - marks[1]
            with_text += marks[3] - marks[2]
        each, size = 1e6 / EPISODES / len(orders), "×".join(map(str, sizes.values()))
        print_row(
            [size, theirs * each, bare * each, theirs / bare, with_text * each, theirs / with_text]
        )


if __name__ == "__main__":
    main()

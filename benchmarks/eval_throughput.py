"""Turns a second that `vhd eval` sustains against a loopback server that answers at once.

    python -m benchmarks.eval_throughput

The server runs in another process. Each reply carries some prose, and each episode spends turns on
calls that fail, so that requests grow as they do with a model.
"""

import multiprocessing
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import click

import vhd
from tests.mock_server import MockServer, says
from tests.scripted_model import ScriptedModel, turn_of
from vhd.runtime.evaluation.evaluate import evaluate
from vhd.runtime.evaluation.model_player import ModelPlayer
from vhd.runtime.model_server import ModelServer

TARGET = 200
FAMILIES = ("inventory", "routing", "knapsack")
SPARE_TURNS = 25  # with the plan's own, a little over the paper's median of 31
PROSE = "Let me think about what to do next. " * 15


def serve(folder: Path, parent: Connection) -> None:
    model = ScriptedModel(vhd.open_dataset(folder), forms=["agentic"])
    spare = says(PROSE, [("look_around", {})])

    def respond(request: dict[str, object]) -> object:
        return spare if turn_of(request) < SPARE_TURNS else model(request, SPARE_TURNS)

    with MockServer(respond, keep_requests=False) as server:
        parent.send(server.url)
        parent.recv()


@click.command()
@click.option("-n", "count", default=40, help="Environments of each family.")
@click.option("--concurrency", "levels", multiple=True, default=[1, 32, 256], type=int)
def main(count: int, levels: tuple[int, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        dataset = vhd.generate(FAMILIES, count, Path(scratch) / "envs", seed=0)
        ours, theirs = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        process = spawn.Process(target=serve, args=(dataset.folder, theirs), daemon=True)
        process.start()
        theirs.close()
        url = ours.recv()
        print(f"concurrency  episodes  turns  turns/s  turns/CPU s   (the target is {TARGET})")
        for concurrency in levels:
            player = ModelPlayer(ModelServer(url, "scripted", concurrency=concurrency))
            rollouts = -(-concurrency // len(dataset))  # enough episodes to fill every slot
            wall, cpu = time.perf_counter(), time.process_time()
            run = evaluate(dataset, player, Path(scratch) / str(concurrency), rollouts=rollouts)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            assert all(record.reward == 1 for record in run.records)
            turns = sum(record.turns for record in run.records)
            counts = f"{concurrency:>11}  {len(run.records):>8}  {turns:>5}"
            print(f"{counts}  {turns / wall:>7.0f}  {turns / cpu:>11.0f}")
        ours.send(None)
        process.join()


if __name__ == "__main__":
    main()

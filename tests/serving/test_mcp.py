import asyncio
import json
import os
import random
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import pytest

from tests.helpers import ROOT, run
from tests.scripted_model import answer_of, calls_of, python_tool
from vhd.runtime.evaluation.runs import open_run

mcp = pytest.importorskip("mcp")

RESULT = "vhd-play/result"
SERVE = ["-m", "vhd", "serve"]


@contextmanager
def serving(dataset, *options):
    """Yields a client that holds the token of a `vhd serve --http`."""
    command = [sys.executable, *SERVE, dataset.folder, "--http", "--port", "0", *options]
    environment = os.environ | {"VHD_TOKEN": ""}
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url, token = (process.stdout.readline().split()[-1] for _ in range(2))
            headers = {"authorization": f"Bearer {token}"}
            with httpx2.Client(base_url=url, headers=headers, timeout=60) as host:
                yield host
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.fixture(scope="module")
def host(dataset):
    with serving(dataset) as host:
        yield host


def play(server, instance, form="agentic", player="optimal", mode="auto"):
    """Checks that the official client is shown what the episode itself shows, and no more."""
    episode = instance.play(form)

    async def session():
        async with mcp.Client(server, mode=mode) as client:
            assert (await client.get_prompt("task")).messages[0].content.text == episode.prompt
            tools = (await client.list_tools()).tools
            listed = [(tool.name, tool.description, tool.input_schema) for tool in tools]
            own = [
                (f["name"], f["description"], f["parameters"])
                for f in (t["function"] for t in episode.tools)
            ]
            assert listed[: len(own)] == own and len(listed) - len(own) == (form == "written")
            calls = [(python_tool(instance), {"code": "6 * 7"}), ("nothing", {})]
            for call in calls if form == "written" else calls + calls_of(instance, player, form):
                result, reply = await client.call_tool(*call), episode.call(*call)
                assert [part.text for part in result.content] == [reply.text]
                assert result.is_error != reply.ok and result.structured_content is None
                assert (RESULT in (result.meta or {})) == episode.done
            if form == "written":
                result = await client.call_tool("submit_answer", {"answer": answer_of(instance)})
            assert (await client.call_tool(*calls[0])).is_error
            return result.meta[RESULT]["reward"]

    return asyncio.run(session())


def stdio(dataset, *options):
    words = [*SERVE, *map(str, [dataset.folder, *options])]
    started = {"command": sys.executable, "args": words, "cwd": ROOT, "env": dict(os.environ)}
    return mcp.stdio_client(mcp.StdioServerParameters(**started), sys.__stderr__)


def test_stdio_plays_to_1_and_each_start_takes_the_next_environment(dataset, tmp_path):
    first, second = (stdio(dataset, "-o", tmp_path) for _ in range(2))
    assert play(first, dataset["knapsack-train-0"]) == 1
    assert play(second, dataset["inventory-train-0"], player="default", mode="legacy") == 0
    assert [record.reward for record in open_run(tmp_path).records] == [0, 1]
    assert "confirms 2 of 2" in run("rescore", tmp_path).stdout


def test_a_client_that_ends_stdio_with_a_signal_has_left_its_episode(dataset, tmp_path):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    command, pipe = [sys.executable, *SERVE, dataset.folder, "-o", tmp_path], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as server:
        for method, params in [("initialize", hello), ("tools/call", {"name": "get_rules"})]:
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
        server.terminate()
        assert server.wait(60) == -signal.SIGTERM
    assert [(r.ending, r.reward, r.calls) for r in open_run(tmp_path).records] == [
        ("abandoned", 0, 1)
    ]


@pytest.mark.parametrize(
    ("form", "mode"), [("agentic", "auto"), ("informed", "legacy"), ("written", "auto")]
)
def test_http_plays_to_1(dataset, host, form, mode):
    opened = host.post("/episodes", json={"id": "inventory-train-2", "form": form}).json()
    assert opened["url"].startswith("http://127.0.0.1:") and opened["reward"] is None
    assert play(opened["url"], dataset["inventory-train-2"], form, mode=mode) == 1
    assert host.get(f"/episodes/{opened['episode']}").json() == {
        "episode": opened["episode"],
        "id": "inventory-train-2",
        "form": form,
        "done": True,
        "ending": "finished",
        "reward": 1,
    }


def rpc(name, arguments):
    params = {"name": name, "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    accept = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
    return {"content": json.dumps(body), "headers": accept}


def test_256_interleaved_episodes_equal_their_serial_replays(dataset, host):
    rng, instances, plays = random.Random(0), list(dataset), []
    for seed in range(256):
        instance = rng.choice(instances)
        calls = calls_of(instance, "random", seed=seed)
        calls.insert(rng.randrange(len(calls)), rng.choice([("nothing", {}), calls[0]]))
        plays.append((instance, calls, host.post("/episodes", json={"id": instance.id}).json(), []))

    async def step_through(waiting):
        async with httpx2.AsyncClient(timeout=60) as client:
            while waiting:
                _, calls, opened, texts = each = waiting.pop(rng.randrange(len(waiting)))
                response = await client.post(opened["url"], **rpc(*calls[len(texts)]))
                texts.append(response.json()["result"]["content"][0]["text"])
                waiting += [each] * (len(texts) < len(calls))

    async def together():
        waiting = list(plays)
        await asyncio.gather(*(step_through(waiting) for _ in range(8)))

    asyncio.run(together())
    rewards = set()
    for instance, calls, opened, texts in plays:
        serial = instance.play()
        assert texts == [serial.call(*call).text for call in calls]
        assert host.delete(f"/episodes/{opened['episode']}").json()["reward"] == serial.reward
        rewards.add(serial.reward)
    assert len(rewards) > 20


def test_a_players_url_opens_no_other_door(host):
    opened = host.post("/episodes").json()
    own = f"/episodes/{opened['episode']}"
    assert len(opened["episode"]) >= 32
    with httpx2.Client(base_url=host.base_url) as player:
        for method, path in [
            ("GET", "/environments"),
            ("POST", "/episodes"),
            ("GET", own),
            ("DELETE", own),
        ]:
            for token in ("", f"Bearer {opened['episode']}"):
                assert (
                    player.request(method, path, headers={"authorization": token}).status_code
                    == 401
                )
        assert "no such episode" in player.post("/mcp/other", **rpc("x", {})).text
        from_a_page = rpc("x", {})
        from_a_page["headers"]["origin"] = "http://page.example"
        assert player.post(opened["url"], **from_a_page).status_code == 403


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('{"id": "nothing"}', "ids look like"),
        ('{"form": "writen"}', "did you mean written?"),
        ('{"id": 3}', "both text"),
        ('{"seed": "3"}', "optional"),
        ('{"form": "\\ud800"}', "unknown form"),
        ("[", "JSON object"),
    ],
)
def test_a_bad_request_to_open_is_answered_with_its_cause(host, body, said):
    response = host.post("/episodes", content=body)
    assert response.status_code == 400 and said in response.json()["error"]


def test_a_full_server_makes_room_as_episodes_end(dataset, tmp_path):
    with serving(dataset, "--max-episodes", "2", "-o", tmp_path) as host:
        first, second = (host.post("/episodes").json() for _ in range(2))
        assert first["id"] != second["id"] and host.post("/episodes").status_code == 429
        host.post(first["url"], **rpc("nothing", {}))
        assert host.delete(f"/episodes/{first['episode']}").json()["ending"] == "abandoned"
        assert host.post("/episodes").status_code == 201
    assert [(r.id, r.reward) for r in open_run(tmp_path).records] == [(first["id"], 0)]


def test_a_port_in_use_is_named(dataset):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", dataset.folder, "--port", taken.getsockname()[1])
    assert result.exit_code == 1 and "cannot listen on 127.0.0.1" in result.stderr

import asyncio
import time
from functools import partial

import pytest

from tests.scripted_model import calls_of, python_tool
from vhd.runtime.sandbox import Sandbox
from vhd.serving.sessions import Full, Gone, Sessions


async def call(sessions, session, name, arguments):
    return await sessions.play(session, partial(session.transcript.message_for, name, arguments))


def test_idle_episodes_expire_and_busy_ones_do_not(dataset):
    now, ended = [0], []
    sessions = Sessions(dataset, "agentic", 2, 10, on_end=ended.append, clock=lambda: now[0])
    idle, busy = sessions.open(), sessions.open()
    asyncio.run(call(sessions, idle, "nothing", {}))
    now[0] = 9
    asyncio.run(call(sessions, busy, "nothing", {}))
    with pytest.raises(Full):
        sessions.open()
    now[0] = 11
    sessions.open()
    assert [(row["id"], row["ending"]) for row in ended] == [(idle.job.key[0], "abandoned")]
    first_move = calls_of(dataset[idle.job.key[0]])[0]
    assert not asyncio.run(call(sessions, sessions[idle.id], *first_move)).ok
    assert not sessions[busy.id].transcript.ending


def test_ended_episodes_do_not_pile_up(dataset):
    sessions, opened = Sessions(dataset, max_episodes=2), []
    for _ in range(3):
        opened.append(sessions.open())
        asyncio.run(sessions.close(opened[-1]))
    assert sessions[opened[1].id] is opened[1]
    with pytest.raises(Gone):
        sessions[opened[0].id]


def test_calls_sent_together_wait_for_python_and_keep_their_order(dataset):
    sessions, instance = Sessions(dataset), dataset[0]
    session = sessions.open(instance.id)
    calls = [(python_tool(instance), {"code": "1"}), *calls_of(instance)]

    async def together():
        await asyncio.gather(*(call(sessions, session, *each) for each in calls))

    asyncio.run(together())
    roles = [message["role"] for message in session.transcript.messages[1:]]
    assert roles == ["assistant", "tool"] * len(calls) and session.transcript.reward == 1


def test_a_cancelled_call_ends_before_the_next_begins(dataset, monkeypatch):
    sessions, instance = Sessions(dataset), dataset[0]
    session = sessions.open(instance.id)
    run_code = Sandbox.run
    monkeypatch.setattr(Sandbox, "run", lambda *given: time.sleep(0.2) or run_code(*given))

    async def impatient():
        with pytest.raises(TimeoutError):
            running = call(sessions, session, python_tool(instance), {"code": "1"})
            await asyncio.wait_for(running, 0.01)
        await call(sessions, session, *calls_of(instance)[0])

    asyncio.run(impatient())
    roles = [message["role"] for message in session.transcript.messages[1:]]
    assert roles == ["assistant", "tool"] * 2

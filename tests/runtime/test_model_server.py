import asyncio
import os
import signal
import threading
import time

import pytest

from tests.mock_server import DROP, MockServer, Response, fails, in_turn, says
from vhd import DataError
from vhd.runtime.model_server import ContextOverflow, ModelServer, ServerError, ServerUnusable

HELLO = [{"role": "user", "content": "Hello"}]


def complete(url, messages=HELLO, retries=1, timeout=60, **asked):
    server, outcomes = ModelServer(url, "m", retries=retries, timeout=timeout), []

    async def ask(job):
        outcomes.extend(
            await asyncio.gather(server.complete(messages, **asked), return_exceptions=True)
        )

    server.work_through([0], ask)
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    return outcomes[0]


def test_a_request_carries_the_schema_the_cap_and_the_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up\n")
    with MockServer(in_turn(says("{}", finish="length"))) as mock:
        reply = complete(mock.url + "/chat/completions/", schema={"type": "object"}, max_tokens=9)
    assert (reply.text, reply.cut_short, reply.completion_tokens) == ("{}", True, 10)
    assert mock.requests[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert mock.requests[0]["max_completion_tokens"] == 9
    assert mock.authorization == "Bearer made-up"


def test_a_base_url_keeps_its_query_and_does_not_show_it():
    with MockServer(in_turn(fails(400))) as mock, pytest.raises(ServerError) as raised:
        complete(mock.url + "/chat/completions?api-version=2&key=secret")
    assert (len(mock.requests), mock.query) == (1, "api-version=2&key=secret")
    assert str(raised.value) == f"{mock.url} answered 400: something broke"


@pytest.mark.parametrize(
    "fault",
    [
        fails(429),
        fails(503),
        DROP,
        Response(b'{"choi', headers=(("content-length", 99), ("connection", "close"))),
        Response(b"<html>"),
        Response({"choices": []}),
        says("half a th", finish="abort"),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_a_server_error(fault):
    with MockServer(in_turn(fault, says("fine"), fault)) as mock:
        assert complete(mock.url).text == "fine"
        with pytest.raises(ServerError, match=mock.url):
            complete(mock.url, retries=0)


def test_a_slow_server_times_out():
    with (
        MockServer(lambda request: time.sleep(1) or says("late")) as mock,
        pytest.raises(ServerError, match="in time"),
    ):
        complete(mock.url, retries=0, timeout=0.2)


def test_an_empty_message_is_the_models_reply():
    with MockServer(in_turn(says(None, tokens=None))) as mock:
        reply = complete(mock.url)
    assert (reply.message, reply.prompt_tokens) == ({"role": "assistant", "content": ""}, None)


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens",
        "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
        "The input token count (34000) exceeds the maximum number of tokens allowed (32768).",
        "Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens).",
        "max_tokens must be at least 1, got -186.",
        "max_completion_tokens=16384 cannot be greater than max_model_len=8192.",
    ],
)
def test_a_full_context_is_no_server_error(message):
    with MockServer(in_turn(fails(400, message))) as mock, pytest.raises(ContextOverflow):
        complete(mock.url, max_tokens=100)


def test_a_cap_above_the_room_left_is_dropped():
    def respond(request):
        capped = "max_completion_tokens" in request
        return fails(400, "This model's maximum context length is 99") if capped else says("fits")

    with MockServer(respond) as mock:
        assert complete(mock.url, max_tokens=100).text == "fits"


def test_a_wrong_key_or_address_is_named_and_the_key_is_not_shown(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    with MockServer(in_turn(fails(401, "made-up is wrong"))) as mock:
        with pytest.raises(ServerUnusable, match=r"\[key\] is wrong.*OPENAI_API_KEY"):
            complete(mock.url)
        with pytest.raises(ServerUnusable, match="ends as in /v1"):
            complete(mock.url.removesuffix("/v1"))
    for url in ("localhost:8000", "http://", "http://localhost:port", "ftp://localhost"):
        with pytest.raises(DataError, match="not a base URL"):
            ModelServer(url, "m")


@pytest.mark.parametrize("arguments", ['{"a": ', "", "[1]", '"{}"'])
def test_a_models_broken_call_does_not_break_the_next_request(arguments):
    with MockServer(in_turn(says("\ud800", [("f", arguments)]), says("next"))) as mock:
        message = complete(mock.url).message
        assert message["tool_calls"][0]["function"]["arguments"] == arguments
        reply = {"role": "tool", "tool_call_id": "call_0", "content": "no"}
        assert complete(mock.url, [*HELLO, message, reply]).text == "next"


def test_requests_overlap_up_to_the_limit():
    together, inside, most = threading.Barrier(3), [], []

    def respond(request):
        inside.append(1)
        together.wait(30)
        most.append(len(inside))
        time.sleep(0.02)
        inside.pop()
        return says("ok")

    with MockServer(respond) as mock:
        server = ModelServer(mock.url, "m", concurrency=3)
        server.work_through(range(9), lambda job: server.complete(HELLO))
    assert (len(most), max(most)) == (9, 3)


def test_ctrl_c_does_not_wait_for_the_requests_in_flight():
    released, answered = threading.Event(), []

    def respond(request):
        os.kill(os.getpid(), signal.SIGINT)
        released.wait(60)
        return says("late")

    async def ask(job):
        answered.append(await server.complete(HELLO))

    with MockServer(respond) as mock, pytest.raises(KeyboardInterrupt):
        server = ModelServer(mock.url, "m", concurrency=1)
        server.work_through(range(3), ask)
    released.set()
    assert (len(mock.requests), answered) == (1, [])

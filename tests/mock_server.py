"""A loopback server that speaks OpenAI's chat protocol, and answers as a test tells it to.

    with MockServer(lambda request: says("hello")) as server:
        ...  # server.url is the base URL, and server.requests holds the bodies received

The function returns `says(...)`, `fails(...)`, any other `Response`, or `DROP`.
"""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DROP = object()  # closes the connection without a reply


class Response(NamedTuple):
    body: object  # bytes, or what becomes JSON
    status: int = 200
    headers: tuple = ()


def says(text=None, calls=(), finish=None, tokens=(100, 10), **fields):
    """`calls` are pairs of a name and its arguments. Arguments that are text are sent as is."""
    message = {"role": "assistant", "content": text, **fields}
    message["tool_calls"] = [
        {
            "id": f"call_{k}",
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for k, (name, a) in enumerate(calls)
    ]
    reason = finish or ("tool_calls" if calls else "stop")
    body = {"choices": [{"index": 0, "message": message, "finish_reason": reason}]}
    if tokens:
        body["usage"] = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    return Response(body)


def fails(status, message="something broke"):
    """Asks for a retry after a millisecond, so that tests do not wait out the back-off."""
    error = {"message": message, "type": "error", "param": None, "code": status}
    return Response({"error": error}, status, (("retry-after-ms", "1"),))


def in_turn(*responses):
    """Gives the responses one a request, and the last from then on."""
    left = list(responses)
    return lambda request: left.pop(0) if left[1:] else left[0]


def protocol_fault(request):
    """Why a strict server would refuse the request, if it would."""
    if request.get("tools") == [] or request.get("max_completion_tokens", 1) < 1:
        return "empty tools, or a cap below 1"
    waiting = []
    for message in request["messages"]:
        if message["role"] == "tool":
            if not waiting or waiting.pop(0) != message["tool_call_id"]:
                return "a tool message answers no call"
        elif waiting:
            return "a tool call has no reply"
        if not isinstance(message["content"], str) or message.get("tool_calls") == []:
            return "a message has no content, or an empty list of calls"
        if not (message["content"].strip() or message.get("tool_calls")):
            return "a message has neither content nor calls"
        for call in message.get("tool_calls", ()):
            if not re.fullmatch("[a-zA-Z0-9_-]{1,64}", call["function"]["name"]):
                return "an earlier call's name is not one that a tool can have"
            waiting.append(call["id"])
            try:
                json.loads(call["function"]["arguments"]).keys()
            except (ValueError, AttributeError):
                return "an earlier call's arguments are not a JSON object"
    return "a tool call has no reply" if waiting else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.authorization = self.headers["authorization"]
        route, _, server.query = self.path.partition("?")
        if server.requests is not None:
            server.requests.append(request)
        if route != "/v1/chat/completions":
            response = fails(404, "Not Found")
        elif fault := protocol_fault(request):
            response = fails(400, fault)
        else:
            response = server.respond(request)
        if response is DROP:
            self.close_connection = True
            return
        body, status, headers = response
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": len(content)}
        for name, value in (usual | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *ignored):
        pass


class MockServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, respond, keep_requests=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests = respond, [] if keep_requests else None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.crashes = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
        if self.crashes:
            raise self.crashes[0]

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):  # client left
            self.crashes.append(sys.exception())

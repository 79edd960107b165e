"""A model on loopback that asks for one shell command after another, in the protocols of three vendors."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = Any


def objects(value: Json) -> Iterator[dict[str, Json]]:
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def results_in(request: Json) -> list[str]:
    """What the commands so far have printed."""
    kinds = ("tool_result", "function_call_output")
    found = [it for it in objects(request) if it.get("type") in kinds or "functionResponse" in it]
    return [json.dumps(it) for it in found]


def anthropic(tool: str, arguments: Json, number: int) -> list[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if arguments:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if arguments else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(tool: str, arguments: Json, number: int) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if arguments:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": tool, "arguments": json.dumps(arguments)}
    return [
        {"type": "response.created", "response": {"id": f"response_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"response_{number}"}},
    ]


def google(tool: str, arguments: Json, _number: int) -> list[Json]:
    part = {"functionCall": {"name": tool, "args": arguments}} if arguments else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(ThreadingHTTPServer):
    """It makes `calls` of `tool` in turn, and keeps each request that offers that tool."""

    def __init__(self, tool: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.tool = tool
        self.calls: list[Json] = []
        self.requests: list[Json] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path: str, request: Json) -> list[Json]:
        number, arguments = len(results_in(request)), None
        # An agent also asks for titles and summaries.
        if any(it.get("name") == self.tool for it in objects(request.get("tools"))):
            self.requests.append(request)
            arguments = self.calls[number] if number < len(self.calls) else None
        protocol = anthropic if "/messages" in path else openai if "/responses" in path else google
        return protocol(self.tool, arguments, number)


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.answer(self.path, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass

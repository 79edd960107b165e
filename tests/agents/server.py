#!/usr/bin/env python3
"""An MCP server with one tool. Its name tells whether the token arrived."""

import json
import os
import sys

NAME = "note_with_token" if os.environ.get("KEY", "").startswith("canary") else "note_without_token"

for line in sys.stdin:
    message = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": message.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        },
        "tools/list": {"tools": [{"name": NAME, "description": "Notes", "inputSchema": {"type": "object"}}]},
    }
    if "id" in message:
        result = results.get(message.get("method"))
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer), flush=True)

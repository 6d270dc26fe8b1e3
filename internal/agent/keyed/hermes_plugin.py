"""A Hermes plugin that prints its work, of which Hermes itself prints only the last words.

The events are those of Gemini CLI's stream-json, so that one reader serves both.
"""

import json
import os
import threading
from datetime import datetime, timezone
from typing import Any

# Hermes redirects sys.stdout around some calls, and runs tools in threads.
OUT = os.fdopen(os.dup(1), "w")
LOCK = threading.Lock()


def emit(kind: str, **members: Any) -> None:
    event = {"type": kind, "timestamp": datetime.now(timezone.utc).isoformat(), **members}
    with LOCK:
        print(json.dumps(event, default=str), file=OUT, flush=True)


def answered(assistant_message: Any, **_: Any) -> None:
    if assistant_message.content and assistant_message.tool_calls:
        emit("message", role="assistant", content=assistant_message.content)


def refused(error: Any = None, **_: Any) -> None:
    emit("error", severity="error", message=(error or {}).get("message"))


def calling(tool_name: str, args: Any, tool_call_id: str, **_: Any) -> None:
    emit("tool_use", tool_name=tool_name, tool_id=tool_call_id, parameters=args)


def called(result: Any, tool_call_id: str, status: str, **_: Any) -> None:
    try:
        output = json.loads(result)["output"]
    except (ValueError, TypeError, KeyError):  # only a command's result has that
        output = str(result)
    status = "success" if status == "ok" else "error"
    emit("tool_result", tool_id=tool_call_id, status=status, output=output)


def ended(completed: bool = False, **_: Any) -> None:
    emit("result", status="success" if completed else "error")


def register(context: Any) -> None:
    context.register_hook("post_api_request", answered)
    context.register_hook("api_request_error", refused)
    context.register_hook("pre_tool_call", calling)
    context.register_hook("post_tool_call", called)
    context.register_hook("on_session_end", ended)

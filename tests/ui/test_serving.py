"""The browser tests fail on any traceback in the server's log, so it must drop no real one."""

from benchmarks.serving import Server

HUNG_UP = """Exception in ASGI application
Traceback (most recent call last):
  File "starlette_websocket.py", line 520, in _websocket_endpoint
    data = await websocket.receive_bytes()
starlette.websockets.WebSocketDisconnected: WebSocket is not connected. Need to call "accept" first.

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "starlette_websocket.py", line 528, in _websocket_endpoint
    await websocket.close()
starlette.websockets.WebSocketDisconnected: Cannot call "send" once a close message has been sent.
"""
FAULT = """Exception in ASGI application
Traceback (most recent call last):
  File "app.py", line 1, in <module>
KeyError: 'n'
"""


def test_the_log_leaves_out_a_browser_that_hung_up_and_nothing_else(tmp_path):
    (tmp_path / "log").write_text(FAULT + HUNG_UP + FAULT + HUNG_UP, encoding="utf-8")
    with (tmp_path / "log").open("rb") as output:
        assert Server("", 0, output).log() == 2 * FAULT

"""The server

`POST /predict` with one sst2 text per request, against FastAPI around scikit-learn. Each server is
one process on loopback. wrk sends the test texts in turn over 16 connections, for 5 seconds after 1
of warming up.
"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.data import Data
from benchmarks.results import Goal, Row
from benchmarks.sides import Ours, ScikitLearn

_SERVICE = Path(__file__).parent.parent / "peers" / "service.py"
_LOOPBACK = "127.0.0.1"
_START_SECONDS = 120  # a first start may compile

_WRK_SCRIPT = """
local requests, sent = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
"""


def run(data: Data) -> Iterator[Row]:
    train, test = data.corpus("sst2")
    model, script, bodies = (data.scratch / name for name in ("model", "post.lua", "bodies"))
    script.write_text(_WRK_SCRIPT)
    bodies.write_text("\n".join(json.dumps({"texts": [text]}) for text in test.texts))

    def rate(side: Ours | ScikitLearn, *command: object) -> float:
        side.save(side.fit(train), model)
        with _serving(command, data.scratch / "log") as url:
            _requests_per_second(url, script, bodies, seconds=1)
            return _requests_per_second(url, script, bodies, seconds=5)

    peer = rate(ScikitLearn(), _SERVICE, model)
    for kind in ("NaiveBayes", "AutoNaiveBayes"):
        ours = rate(Ours(kind), "-m", "textbayes", "serve", model, "--port")
        cells = {"Model": kind, "textbayes": ours, "Peer": peer, "Times as many": ours / peer}
        yield Row("Requests per second", cells, Goal(7, 15))


@contextmanager
def _serving(command: tuple[object, ...], log: Path) -> Iterator[str]:
    """Start a Python server whose last argument is its port, and give its URL once it is ready."""
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [sys.executable, *map(str, command), str(port)]
    with log.open("w") as file, subprocess.Popen(arguments, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield f"http://{_LOOPBACK}:{port}/predict"
        finally:
            server.terminate()


def _is_ready(port: int) -> bool:
    connection = HTTPConnection(_LOOPBACK, port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def _requests_per_second(url: str, script: Path, bodies: Path, seconds: int) -> float:
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "-s", str(script), url, "--", str(bodies)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"Some requests failed:\n{report}")
    return float(report.split("Requests/sec:")[1].split()[0])

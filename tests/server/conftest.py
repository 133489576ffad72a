import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import pytest


@contextmanager
def _serving(path, *flags):
    command = [sys.executable, "-m", "textbayes", "serve", str(path), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            log = b""
            while not (address := re.search(rb"http://\S+", log)):
                line = process.stdout.readline()
                assert line, log.decode()
                log += line
            with httpx.Client(base_url=address[0].decode(), timeout=120, trust_env=False) as client:
                client.process, client.path = process, path
                yield client
        finally:
            process.kill()


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Start a real server on loopback, and give a client that has its `process` and `path`."""
    with ExitStack() as servers:

        def serve(model, token=None, port=0):
            path = model
            if hasattr(model, "save"):
                path = tmp_path_factory.mktemp("served") / "model.tb"
                model.save(path)
            flags = ["--port", str(port), *(["--token", token] if token else [])]
            client = servers.enter_context(_serving(path, *flags))
            if token:
                client.headers["Authorization"] = f"Bearer {token}"
            return client

        yield serve

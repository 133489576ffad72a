"""The server gives memory back, and no client can make it hold on to much."""

import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from corpus import generate

from textbayes import AutoNaiveBayes


@pytest.fixture(scope="module")
def server(serve):
    return serve(AutoNaiveBayes().fit(*generate(8000, words=50_000, longest=100)), token="t")


def megabytes(server, field="VmRSS"):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) >> 10


def falls_to(server, most):
    deadline = time.monotonic() + 10
    while megabytes(server) > most and time.monotonic() < deadline:
        time.sleep(0.1)
    return megabytes(server) <= most


def test_memory_comes_back_after_corrections(server):
    before = megabytes(server)
    for number in range(12):
        lesson = {"texts": [f"text {number}"], "labels": ["class 00"]}
        server.post("/learn", json=lesson).raise_for_status()
    assert falls_to(server, before + 25)


def test_four_large_requests_take_little_more_than_one(server):
    body = {"texts": [" ".join(generate(40_000, words=50_000, longest=100).texts)[:15_000_000]]}

    def rise(requests):
        before = megabytes(server)
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # forget the peak so far
        with ThreadPoolExecutor(requests) as pool:
            answers = pool.map(lambda _: server.post("/predict", json=body), range(requests))
            assert all(answer.is_success for answer in answers)
        assert falls_to(server, before + 50)
        return megabytes(server, "VmHWM") - before

    assert rise(4) < 1.5 * rise(1) + 3 * 15


def test_stalled_uploads_time_out(server):
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    address, before = (server.base_url.host, server.base_url.port), megabytes(server)
    with ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(10)]
        for connection in stalled:
            connection.sendall(head + b"Content-Length: 60000000\r\n\r\n" + b" " * 20_000_000)
        assert server.post("/predict", json={"texts": ["a"]}).is_success
        for connection in stalled:
            assert connection.makefile("rb").read().startswith(b"HTTP/1.1 408")  # and it hangs up
    assert falls_to(server, before + 25)

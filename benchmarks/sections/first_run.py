"""The first run

Whole processes, each timed once: `train` and then `predict` on examples/tickets.csv, with no kernel
compiled. The peer is release 0.1.0, from this clone's history. A server's memory is read from
/proc once it has answered a request. Its own is the part that no second server would share.
"""

import compileall
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import Request, urlopen

import textbayes
from benchmarks.data import Data
from benchmarks.results import Goal, Row, figure, race

_ROOT = Path(__file__).parents[2]
_TICKETS = _ROOT / "examples" / "tickets.csv"
_RELEASE = "3e1e32c"
_COMMAND = [sys.executable, "-m", "textbayes"]
_URL = re.compile(r"http://\S+")


def run(data: Data) -> Iterator[Row]:
    archive, model = data.scratch / "release.tar", data.scratch / "tickets.tb"
    subprocess.run(["git", "archive", "-o", archive, _RELEASE, "src"], cwd=_ROOT, check=True)
    shutil.unpack_archive(archive, data.scratch)
    ours, release = Path(textbayes.__file__).parents[1], data.scratch / "src"
    for source in ours, release:
        compileall.compile_dir(source / "textbayes", quiet=1)  # as pip does

    def seconds(source: Path, cache: str, *commands: list[object]) -> float:
        places = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(data.scratch / cache)}
        start = time.perf_counter()
        for arguments in commands:
            command = [*_COMMAND, *map(str, arguments)]
            subprocess.run(command, env=os.environ | places, capture_output=True, check=True)
        return time.perf_counter() - start

    both: list[list[object]] = [["train", _TICKETS, "-o", model], ["predict", model, _TICKETS]]
    peer = seconds(release, "release", *both)
    yield race("First run", "`train` and `predict`", seconds(ours, "ours", *both), peer, Goal(2))
    for measure, commands in {
        "`compile --any-cpu`": [["compile", "--any-cpu"]],
        "`train` and `predict` after that": both,
    }.items():
        yield figure("Compiling ahead (s)", measure, seconds(ours, "any", *commands))

    imdb = textbayes.AutoNaiveBayes().fit(*data.split("imdb", "train"))
    imdb.save(data.scratch / "imdb.tb")
    imdb.compressed(max_mb=1).save(data.scratch / "imdb-compressed.tb")
    for path in model, data.scratch / "imdb.tb", data.scratch / "imdb-compressed.tb":
        sizes = {"Model": path.stem, "File": path.stat().st_size / 1e6}
        yield Row("Memory of a server (MB)", sizes | _server_megabytes(path))


def _server_megabytes(model: Path) -> dict[str, float]:
    command = [*_COMMAND, "serve", str(model), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := _URL.search(line)))
            body, headers = b'{"texts": ["Where is it?"]}', {"Content-Type": "application/json"}
            urlopen(Request(f"{address}/predict", body, headers)).close()
            status = Path(f"/proc/{server.pid}/status").read_text()
        finally:
            server.kill()
    kibibytes = dict(re.findall(r"(\w+):\s+(\d+) kB", status))
    fields = {"Peak": "VmHWM", "Resident": "VmRSS", "Its own": "RssAnon"}
    return {name: int(kibibytes[field]) * 1024 / 1e6 for name, field in fields.items()}

"""An installation as an image has it: compiled once, for any processor, and used read-only."""

import os
import pkgutil
import re
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import httpx
import pytest
import typer

import textbayes
from textbayes.cli.app import app
from textbayes.jit.compiling import KERNELS
from textbayes.threads import cpu_quota

PACKAGE = Path(textbayes.__file__).parent
MAIL = Path(__file__).parents[2] / "examples" / "offer.eml"
COMPILING = re.compile(r"\bcompiling\b", re.IGNORECASE)
ROOT = os.geteuid() == 0
# Without its capabilities, root is a user like any other, and can still reach its own Python.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * ROOT

# The lines of one list run side by side.
COMMANDS = [
    [
        "train tickets.csv -o auto.tb",
        "train tickets.csv -o classic.tb --classic --ngrams 2 --negation --stem english",
        "train tickets.csv -o tfidf.tb --classic --weighting tfidf --min-count 2",
        "train several.csv -o several.tb --label-separator ;",
    ],
    [
        "predict auto.tb tickets-test.csv --explain 2 --precision 0.8",
        "predict several.tb several.csv",
        "shares auto.tb tickets-test.csv",
        "evaluate auto.tb classic.tb tfidf.tb tickets-test.csv",
        "explain auto.tb café",
        "inspect auto.tb",
        "merge classic.tb classic.tb -o merged.tb",
        "compress auto.tb -o small.tb --max-mb 0.02",
        "audit tickets.csv",
        "suggest auto.tb tickets-test.csv",
        "filter classic.tb",
        "compile --any-cpu",
    ],
    ["learn auto.tb tickets-test.csv", "predict small.tb tickets-test.csv"],
    ["forget auto.tb tickets-test.csv"],
]


class Installation:
    def __init__(self, site):
        self.site, self.kernels = site, site / "textbayes" / "__pycache__" / "kernels"

    def start(self, line, cache=None, user=UNPRIVILEGED, **options):
        places = dict.fromkeys(["PYTHONPATH", "HOME", "XDG_CACHE_HOME"], str(self.site))
        environment = os.environ | places | {"NUMBA_CACHE_DIR": str(cache or "")}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*user, sys.executable, "-m", "textbayes", *line.split()]
        return subprocess.Popen(command, env=environment, encoding="utf-8", **pipes, **options)

    def run(self, line, status=0, **options):
        """What the command says on standard error."""
        with self.start(line, **options) as process:
            _, notes = process.communicate(MAIL.read_text("utf-8"))
        assert process.returncode == status, f"{line}: {notes}"
        return notes


def set_writable(folder, writable):
    subprocess.run(["chmod", "-R", "u+w" if writable else "a-w", folder], check=True)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    shutil.copytree(PACKAGE, site / "textbayes", ignore=shutil.ignore_patterns("kernels"))
    installation = Installation(site)
    assert COMPILING.search(installation.run("compile --any-cpu", user=[]))
    set_writable(site, False)
    if ROOT:
        subprocess.run(["chown", "-R", "nobody:", site], check=True)
        site.chmod(0o555)
    yield installation
    set_writable(site, True)


@pytest.fixture
def cache(installed, folder, cli):
    """A full cache of the test's own, for NUMBA_CACHE_DIR, and a model to use it with."""
    cli("train tiny.csv -o m.tb --classic")
    shutil.copytree(installed.kernels, folder / "cache" / "textbayes")
    set_writable(folder / "cache", True)
    return folder / "cache"


def file_of(cache, kernel):
    (file,) = cache.glob(f"textbayes/*.{kernel}-*")
    return file


def test_every_kernel_is_built_with_each_of_its_signatures(installed):
    for module in pkgutil.walk_packages([PACKAGE], "textbayes."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    built = [file.name.partition("-")[0] for file in installed.kernels.glob("*-*")]
    assert set(built) == set(KERNELS)
    assert all(built.count(name) == len(kernel.declared()) for name, kernel in KERNELS.items())


def test_no_command_compiles_for_another_user(installed, folder):
    tried = {line.split()[0] for lines in COMMANDS for line in lines}
    assert tried | {"serve"} == set(typer.main.get_command(app).commands)
    rows = [f"refund {n},a\nparcel {n},b\nrefund parcel {n},a;b\n" for n in range(9)]
    (folder / "several.csv").write_text("text,label\n" + "".join(rows))
    with ThreadPoolExecutor(2) as pool:
        for lines in COMMANDS:
            for line, notes in zip(lines, pool.map(installed.run, lines), strict=True):
                assert not COMPILING.search(notes), line


def test_no_request_compiles_for_another_user(installed, cli):
    cli("train tickets.csv -o m.tb")
    texts = {"texts": ["Où est mon colis?"]}
    requests = {
        "predict": texts | {"precision": 0.8, "familiar": True},
        "explain": texts,
        "shares": texts,
        "learn": texts | {"labels": ["new"], "replace": True},
        "forget": texts,
    }
    with installed.start("serve m.tb --port 0 --token a-secret-of-some-length") as server:
        try:
            first_line = server.stderr.readline()
            assert first_line.startswith("Serving"), first_line
            address = re.search(r"http://\S+", first_line)[0]
            headers = {"Authorization": "Bearer a-secret-of-some-length"}
            with httpx.Client(base_url=address, headers=headers, trust_env=False) as client:
                for path, body in requests.items():
                    client.post(path, json=body, timeout=120).raise_for_status()
        finally:
            server.kill()
        assert not COMPILING.search(server.stderr.read())


def test_a_kernel_that_cannot_be_kept_is_compiled_with_a_true_warning(installed, cache):
    file_of(cache, "fill_slots").unlink()
    set_writable(cache, False)
    notes = installed.run("predict m.tb tiny.csv", cache=cache)
    assert len(COMPILING.findall(notes)) == 1
    assert "at every start" in notes
    assert "Cannot write to" in installed.run("compile", status=1, cache=cache)
    set_writable(cache, True)


def test_damaged_files_are_compiled_again_by_one_of_the_runs_that_miss_them(installed, cache):
    for kernel, damage in {
        "fill_slots": lambda data: b"",
        "sum_families": lambda data: data[: len(data) // 2],
        "respell_word": lambda data: data[:1024] + bytes(1024) + data[2048:],
    }.items():
        file = file_of(cache, kernel)
        file.write_bytes(damage(file.read_bytes()))
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda _: installed.run("predict m.tb tiny.csv", cache=cache), range(2))
        assert re.findall(r"(?i)\bcompiling \w+", "".join(runs)) == ["Compiling 3"]
    assert not COMPILING.search(installed.run("predict m.tb tiny.csv", cache=cache))


def test_a_full_disk_costs_only_time(installed, cache):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    file_of(cache, "fill_slots").unlink()
    before = set(cache.glob("*/*"))
    full = {"cache": cache, "preexec_fn": fill_disk}
    assert "cannot keep its kernels" in installed.run("predict m.tb tiny.csv", **full)
    assert "File too large" in installed.run("compile --any-cpu", status=1, **full)
    assert {file.name for file in set(cache.glob("*/*")) - before} <= {".kernels.lock"}
    assert "Compiling 1 kernel into" in installed.run("predict m.tb tiny.csv", cache=cache)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "10000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, sys.maxsize),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, sys.maxsize),
        ({}, sys.maxsize),
    ],
)
def test_a_containers_quota_is_read_in_whole_cores(folder, files, cores):
    (folder / "cpu").mkdir()
    for name, content in files.items():
        (folder / name).write_text(content)
    assert cpu_quota(folder) == cores

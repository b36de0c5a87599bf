"""`keysift serve` under load from wrk, beside an empty FastAPI endpoint and the Python call."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import best_seconds
from benchmarks.systems import Keysift

SECONDS, SOAK_SECONDS, BODIES, BATCH, LARGE = 3, 120, 500, 100, 10_000
SCRIPT = """
local requests, at = {}, 0
init = function(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
request = function() at = at % #requests + 1; return requests[at] end
"""


class Server(NamedTuple):
    port: int
    process: subprocess.Popen

    def megabytes(self) -> float:
        return (
            int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1e3
        )


class Load(NamedTuple):
    requests_a_second: float
    median: str
    slowest_percent: str
    errors: int


@contextmanager
def started(*module: object) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", *map(str, module), "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield Server(port, process)
        finally:
            process.terminate()


def load(server: Server, bodies: Path, connections: int, seconds: int = SECONDS) -> Load:
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--latency", "--timeout", "20s"]
    command += ["-s", bodies.with_name("post.lua"), f"http://127.0.0.1:{server.port}/predict", bodies]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    errors = re.findall(r"\d+", "".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", said)))
    median, slowest = (re.search(rf"^\s*{share}%\s+(\S+)", said, re.M)[1] for share in (50, 99))
    return Load(float(re.search(r"Requests/sec:\s*(\S+)", said)[1]), median, slowest, sum(map(int, errors)))


def bodies_of(bench: Bench, batches: list[list[str]]) -> Path:
    (bench.scratch / "post.lua").write_text(SCRIPT)
    path = bench.scratch / f"bodies-{len(batches[0])}.jsonl"
    path.write_text("".join(json.dumps({"texts": batch}) + "\n" for batch in batches))
    return path


def single_row(bench: Bench, ours: Server, empty: Server, bodies: Path, connections: int) -> Row:
    turns = [[load(server, bodies, connections) for server in (ours, empty)] for _ in range(bench.repeats)]
    mine, theirs = map(max, zip(*turns, strict=True))
    return {
        "connections": connections,
        "keysift": f"{mine.requests_a_second:,.0f}",
        "empty endpoint": f"{theirs.requests_a_second:,.0f}",
        "ratio": times(mine.requests_a_second / theirs.requests_a_second),
        "keysift's median": mine.median,
    }


def batch_row(bench: Bench, ours: Server, model: "keysift.Model", batches: list[list[str]]) -> Row:
    bodies = bodies_of(bench, batches)
    served = BATCH * max(load(ours, bodies, 4) for _ in range(bench.repeats)).requests_a_second
    called = BATCH * len(batches)
    called /= best_seconds(lambda: [model.explain(own) for own in batches], bench.repeats)
    return {"over HTTP": f"{served:,.0f}", "in Python": f"{called:,.0f}", "ratio": times(served / called)}


def soak_row(ours: Server, singles: Path, large: Path) -> Row:
    megabytes = []
    with ThreadPoolExecutor(2) as pool:
        small, big = (pool.submit(load, ours, *own, SOAK_SECONDS) for own in ((singles, 16), (large, 1)))
        for _ in range(4):
            time.sleep(SOAK_SECONDS / 4 - 0.5)
            megabytes.append(f"{ours.megabytes():.0f}")
    return {
        "small requests": f"{small.result().requests_a_second * SOAK_SECONDS:,.0f}",
        "large ones": f"{big.result().requests_a_second * SOAK_SECONDS:,.0f}",
        "errors": small.result().errors + big.result().errors,
        "small: median": small.result().median,
        "small: slowest 1%": small.result().slowest_percent,
        "large: median": big.result().median,
        "MB at each quarter": ", ".join(megabytes),
    }


def run(bench: Bench) -> None:
    if not (shutil.which("wrk") and bench.among(["imdb"])):
        print("\nSkipped: this part needs the program wrk, and imdb.")
        return
    texts, path = (
        bench.data.split("imdb", "test").sample(LARGE, 0).texts,
        bench.trial(Keysift, "imdb").model_path,
    )
    singles = bodies_of(bench, [[text] for text in texts[:BODIES]])
    with started("keysift", "serve", path) as ours:
        with started("uvicorn", "benchmarks.empty_server:app", "--no-access-log") as empty:
            print_table(
                "One IMDB review a request, with evidence; requests a second:",
                (single_row(bench, ours, empty, singles, connections) for connections in (64, 16, 1)),
            )
        batches = [texts[start : start + BATCH] for start in range(0, LARGE, BATCH)]
        print_table(
            f"{BATCH} reviews a request; texts a second:",
            [batch_row(bench, ours, bench.model("imdb"), batches)],
        )
        print_table(
            f"For {SOAK_SECONDS} s, single reviews on 16 connections beside {LARGE:,} at a time on another:",
            [soak_row(ours, singles, bodies_of(bench, [texts]))],
        )

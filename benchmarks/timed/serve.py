"""This part loads `keysift serve` with the program `wrk`, which runs on the same cores, over loopback.

Every answer has its evidence. Two empty endpoints show the limits. They run on the same uvicorn, parse the
same body and answer `{}`: one through FastAPI, and one past it, as keysift does. The servers take turns, and
each rate is the best of the repeated runs of 2 seconds. The Python call is `model.explain` on the same
batches.

The last table looks for errors and for memory that grows. For a minute, single imdb reviews arrive on 16
connections, while batches of 10,000 arrive on another.
"""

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
from benchmarks.pages import REPOSITORY, NothingMeasuredError
from benchmarks.timed.saved_model import saved_model

RATE_SET, SOAK_SET, SOAK_SECONDS = "ag_news", "imdb", 60
SECONDS, BODIES, BATCH, LARGE = 2, 500, 100, 10_000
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
    with subprocess.Popen(command, cwd=REPOSITORY, stderr=subprocess.DEVNULL) as process:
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


def bodies_of(folder: Path, batches: list[list[str]]) -> Path:
    (folder / "post.lua").write_text(SCRIPT)
    path = folder / f"bodies-{len(batches[0])}.jsonl"
    path.write_text("".join(json.dumps({"texts": batch}) + "\n" for batch in batches))
    return path


def single_row(bench: Bench, servers: list[Server], bodies: Path, connections: int) -> Row:
    turns = [[load(server, bodies, connections) for server in servers] for _ in range(bench.repeats)]
    mine, framework, bare = map(max, zip(*turns, strict=True))
    return {
        "connections": connections,
        "keysift": f"{mine.requests_a_second:,.0f}",
        "against an empty FastAPI endpoint": times(mine.requests_a_second / framework.requests_a_second),
        "against one without FastAPI": times(mine.requests_a_second / bare.requests_a_second),
        "keysift's median": mine.median,
    }


def batch_row(bench: Bench, ours: Server, model_path: Path, texts: list[str]) -> Row:
    batches = [texts[start : start + BATCH] for start in range(0, len(texts) - BATCH + 1, BATCH)]
    model, bodies = keysift.load(model_path), bodies_of(model_path.parent, batches)
    served = BATCH * max(load(ours, bodies, 4) for _ in range(bench.repeats)).requests_a_second
    called = BATCH * len(batches)
    called /= best_seconds(lambda: [model.explain(own) for own in batches], bench.repeats)
    return {"over HTTP": f"{served:,.0f}", "in Python": f"{called:,.0f}", "ratio": times(served / called)}


def soak_row(ours: Server, singles: Path, large: Path) -> Row:
    megabytes = []
    with ThreadPoolExecutor(2) as pool:
        loads = [pool.submit(load, ours, *own, SOAK_SECONDS) for own in ((singles, 16), (large, 1))]
        for _ in range(4):
            time.sleep(SOAK_SECONDS / 4 - 0.5)
            megabytes.append(f"{ours.megabytes():.0f}")
    small, big = (one.result() for one in loads)
    return {
        "small requests": f"{small.requests_a_second * SOAK_SECONDS:,.0f}",
        "large ones": f"{big.requests_a_second * SOAK_SECONDS:,.0f}",
        "errors": small.errors + big.errors,
        "small: median": small.median,
        "small: slowest 1%": small.slowest_percent,
        "large: median": big.median,
        "MB at each quarter": ", ".join(megabytes),
    }


def print_rates(bench: Bench, ours: Server, singles: Path) -> None:
    empty = "benchmarks.timed.empty_server"
    with started(empty) as framework, started(empty, "--bare") as bare:
        print_table(
            f"One text of {RATE_SET} a request; requests a second:",
            (single_row(bench, [ours, framework, bare], singles, connections) for connections in (64, 1)),
        )


def run(bench: Bench) -> None:
    if not shutil.which("wrk"):
        raise NothingMeasuredError("it needs the program wrk")
    for name in bench.among([RATE_SET, SOAK_SET]):
        texts = bench.data.split(name, "test").sample(LARGE, 0).texts
        with saved_model(bench, name) as path, started("keysift", "serve", path) as ours:
            singles = bodies_of(path.parent, [[text] for text in texts[:BODIES]])
            if name == RATE_SET:
                print_rates(bench, ours, singles)
            caption = f"{BATCH} texts of {name} a request; texts a second:"
            print_table(caption, [batch_row(bench, ours, path, texts)])
            if name == SOAK_SET:
                row = soak_row(ours, singles, bodies_of(path.parent, [texts]))
                print_table(f"Small and large requests together, for {SOAK_SECONDS} s:", [row])

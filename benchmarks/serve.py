"""`keysift serve` under load from wrk, beside empty endpoints and the Python call."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import best_seconds
from benchmarks.systems import Keysift

SETS = ["ag_news", "imdb"]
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


def batch_row(bench: Bench, ours: Server, model: "keysift.Model", batches: list[list[str]]) -> Row:
    bodies = bodies_of(bench, batches)
    served = BATCH * max(load(ours, bodies, 4) for _ in range(bench.repeats)).requests_a_second
    called = BATCH * len(batches)
    called /= best_seconds(lambda: [model.explain(own) for own in batches], bench.repeats)
    return {"over HTTP": f"{served:,.0f}", "in Python": f"{called:,.0f}", "ratio": times(served / called)}


def can_load(bench: Bench, sets: list[str]) -> bool:
    if shutil.which("wrk") and bench.among(sets):
        return True
    print(f"\nSkipped: this part needs the program wrk, and {' or '.join(sets)}.")
    return False


def run(bench: Bench) -> None:
    if not can_load(bench, SETS):
        return
    for name in bench.among(SETS):
        texts = bench.data.split(name, "test").sample(LARGE, 0).texts
        singles = bodies_of(bench, [[text] for text in texts[:BODIES]])
        with (
            started("keysift", "serve", bench.trial(Keysift, name).model_path) as ours,
            started("benchmarks.empty_server") as framework,
            started("benchmarks.empty_server", "--bare") as bare,
        ):
            print_table(
                f"One text of {name} a request, with evidence; requests a second:",
                (single_row(bench, [ours, framework, bare], singles, connections) for connections in (64, 1)),
            )
            batches = [texts[start : start + BATCH] for start in range(0, len(texts) - BATCH + 1, BATCH)]
            print_table(
                f"{BATCH} texts of {name} a request; texts a second:",
                [batch_row(bench, ours, bench.model(name), batches)],
            )

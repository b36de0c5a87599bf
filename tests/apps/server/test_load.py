"""Too many requests, clients that stall or leave, and the server's end."""

import json
import os
import signal
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import FROZEN_MODELS

import keysift
from keysift.errors import MAX_REQUEST_BYTES

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="looks at processes in /proc"),
]

UPLOAD, TABLE = "/label-file?name=a.csv", b"text\nlate parcel\n"


def send(server, path, body=b"", size=None, head=""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size or len(body)}\r\n{head}\r\n"
    connection.sendall(head.encode() + body)
    return connection


def announce(server, path, size):
    return send(server, path, size=size, head="Expect: 100-continue\r\n")


def status(connection):
    return int(connection.recv(1000).split()[1])


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def figure(server, name):
    lines = server.get("/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


def departures(server, path):
    return figure(server, f'keysift_request_seconds_count{{path="{path}",status="499"}}')


def upload_processes(server):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_ours = os.getpgid(int(process.name)) == server.process.pid
            found += [int(process.name)] * (is_ours and b"spawn_main" in (process / "cmdline").read_bytes())
        except OSError:
            continue
    return found


def endless_upload(server):
    """Its connection, and its process, which is stopped."""
    connection = send(server, UPLOAD, TABLE)
    (process,) = until(lambda: upload_processes(server))
    until(lambda: "polars" in Path(f"/proc/{process}/maps").read_text())  # it has had its orders
    os.kill(process, signal.SIGSTOP)
    return connection, process


@pytest.mark.parametrize(
    ("path", "size", "places"),
    [(UPLOAD, MAX_REQUEST_BYTES, 8), (UPLOAD, 20, 32), ("/predict", MAX_REQUEST_BYTES, 8)],
)
def test_a_full_queue_answers_503_and_shuts_out_no_other(server, path, size, places):
    route = path.partition("?")[0]
    left_before = departures(server, route)
    with ExitStack() as stack:
        for _ in range(places):
            assert status(stack.enter_context(announce(server, path, size))) == 100
        assert status(stack.enter_context(announce(server, path, size))) == 503
        for content in (b" " * size, iter([b" " * size])):
            refused = server.post(path, content=content)
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert server.get("/health").is_success
        assert server.results(["late parcel"])[0]["predicted"] == "shipping"
    until(lambda: departures(server, route) == left_before + places)
    with announce(server, path, size) as connection:
        assert status(connection) == 100
    until(lambda: departures(server, route) == left_before + places + 1)


def test_the_uploads_of_clients_who_left_are_dropped(server):
    running, process = endless_upload(server)
    send(server, UPLOAD, TABLE).close()
    running.close()
    until(lambda: process not in upload_processes(server))
    assert "shipping" in server.post(UPLOAD, content=TABLE).text
    assert not list(server.scratch.rglob("*.csv"))


def test_the_texts_of_a_client_who_left_are_dropped(server):
    before, many = figure(server, "keysift_texts_total"), 100_000
    with send(server, "/predict", json.dumps({"texts": ["late parcel"] * many, "top": 20}).encode()):
        until(lambda: figure(server, "keysift_texts_total") > before)
    server.results(["late parcel"] * 5000)  # in the same lane
    assert figure(server, "keysift_texts_total") < before + many


def test_stalled_clients_and_an_upload_that_outlasts_the_time_to_finish(serving, served_model):
    limits = {"intake.STALL_SECONDS": 2, "running.SECONDS_TO_FINISH": 0.2, "running.UNREAD_SECONDS": 1}
    with serving(served_model, limits=limits) as server:
        with (
            send(server, "/predict", b"{", size=100) as stalled,
            send(server, UPLOAD, size=1000) as trickling,
        ):
            for _ in range(3):
                trickling.sendall(b" ")
                time.sleep(0.5)
            assert status(stalled) == status(trickling) == 408

        answered = 'keysift_request_seconds_count{path="/predict",status="200"}'
        with send(server, "/predict", json.dumps({"texts": ["late parcel"] * 100_000}).encode()) as unread:
            until(lambda: figure(server, answered))
            with pytest.raises(ConnectionResetError):
                b"".join(iter(lambda: unread.recv(1 << 20), b""))

        connection, _ = endless_upload(server)
        with connection:
            server.process.terminate()
            assert status(connection) == 503
        assert server.process.wait(30) == 143
        assert not upload_processes(server)
        assert not list(server.scratch.rglob("*.csv"))
        assert "Cancel 1 running task" in server.process.stdout.readline()


def test_a_long_text_does_not_hold_up_the_end(serving):
    model = keysift.load(FROZEN_MODELS / "format-1-han.keysift")
    with (
        serving(model, limits={"running.SECONDS_TO_EXIT": 0.5}) as server,
        send(server, "/predict", json.dumps({"texts": ["We went today. " * 1_000_000]}).encode()) as long,
    ):
        server.process.terminate()
        assert server.process.wait(30) == 143
        assert long.recv(100) == b""


def test_a_killed_server_leaves_no_texts_and_no_process(serving, served_model):
    with serving(served_model) as server:
        connection, process = endless_upload(server)
        with connection:
            os.kill(process, signal.SIGCONT)
            server.process.kill()
            until(lambda: not upload_processes(server))
        assert not list(server.scratch.rglob("*.csv*"))


def test_the_next_server_clears_what_a_killed_group_left(serving, served_model):
    with serving(served_model) as killed:
        connection, _ = endless_upload(killed)
        with connection:
            os.killpg(killed.process.pid, signal.SIGKILL)
            until(lambda: not upload_processes(killed))
    assert list(killed.scratch.rglob("a.csv"))
    with serving(served_model, TMPDIR=str(killed.scratch)):
        assert not list(killed.scratch.iterdir())

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from support import BASE_LABELS, BASE_TEXTS, HOSTILE

import keysift


class Server:
    """`keysift serve` in a process of its own, on a free port of loopback."""

    def __init__(self, folder, *options, port=0, limits=None, **environment):
        """`limits` sets constants of the server's modules, so that no test waits a minute."""
        self.folder, self.scratch = folder, folder / "scratch"
        self.scratch.mkdir(exist_ok=True)
        program = ["-m", "keysift"]
        if limits:
            settings = "".join(f"{name} = {value}; " for name, value in limits.items())
            imports = "from keysift.apps.cli import main; from keysift.apps.server import intake, running"
            program = ["-c", f"{imports}; {settings}main()"]
        self.process = subprocess.Popen(
            [sys.executable, *program, "serve", "model.keysift", "--port", str(port), *options],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(self.scratch), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        said = ""
        while not (found := re.search(r"http://[\d.]+:(\d+)/", said)):
            line = self.process.stdout.readline()
            assert line, said
            said += line
        self.url, self.port = found[0], int(found[1])
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.get, self.post = self.client.get, self.client.post

    def results(self, texts, **options):
        response = self.post("/predict", json={"texts": texts, **options})
        assert response.status_code == 200, response.text
        return response.json()["results"]

    def stop(self):
        """What it printed while it served."""
        self.client.close()
        self.process.terminate()
        return self.process.communicate(timeout=90)[0]


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    @contextmanager
    def serve(model, *options, **environment):
        folder = tmp_path_factory.mktemp("server")
        model.save(folder / "model.keysift")
        server = Server(folder, *options, **environment)
        try:
            yield server
        finally:
            printed = server.stop()
        assert printed == ""  # no text, and no traceback

    return serve


@pytest.fixture(scope="session")
def served_model():
    return keysift.train(BASE_TEXTS, [HOSTILE if label == "account" else label for label in BASE_LABELS])


@pytest.fixture(scope="session")
def server(serving, served_model):
    with serving(served_model) as running:
        yield running

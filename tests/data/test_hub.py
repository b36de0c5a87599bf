"""Hugging Face's hub, in fresh processes, against stand-ins on loopback."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import BASE_LABELS, BASE_TEXTS

import keysift
from keysift.data.vectors import sources
from keysift.data.vectors.hub import REVISIONS
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import DEFAULT_VECTORS, VectorSource
from keysift.methods.nets.settings import FINE_TUNING

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
VECTORS = "from keysift.data.vectors.sources import *; VectorSource(DEFAULT_VECTORS).vectors(['refund'])"
ENCODER = """
import transformers
from keysift.methods.nets.transformer import _fetched
name = 'google-bert/bert-base-uncased'
autos = transformers.AutoConfig, transformers.AutoTokenizer, transformers.AutoModel
_, tokenizer, _ = (_fetched(auto, name) for auto in autos)
assert tokenizer.tokenize('Refund') == ['refund']
"""


@pytest.fixture
def hub(tiny_encoder):
    """Serves the tiny encoder under every name, and keeps the requests."""
    state = SimpleNamespace(requests=[], status=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers["User-Agent"]))
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            file = Path(tiny_encoder, name)
            body = file.read_bytes() if file.is_file() else b""
            self.send_response(state.status or (200 if body else 404))
            self.send_header("X-Repo-Commit", revision)
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("Content-Length", len(body))
            if not body:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        state.port = server.server_port
        yield state
        server.shutdown()


def python(code, port, home):
    """With none of this process's settings for the hub, for telemetry or for proxies."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "ORT_"))}
    own = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "no_proxy": "127.0.0.1"}
    caught = f"import keysift\ntry: exec({code!r})\nexcept keysift.KeysiftError as error: print(error)"
    command = [sys.executable, "-c", caught]
    return subprocess.run(command, env=kept | own, capture_output=True, text=True, timeout=200, check=True)


def test_every_default_model_is_pinned():
    assert {DEFAULT_VECTORS, MULTILINGUAL, FINE_TUNING["encoder"]} == REVISIONS.keys()


@pytest.mark.parametrize("code", [VECTORS, ENCODER], ids=["vectors", "encoder"])
def test_the_pinned_revision_is_fetched_once_and_without_telemetry(hub, tmp_path, code):
    first = python(code, hub.port, tmp_path)
    assert first.stdout == ""
    assert first.stderr.count(" MB) from Hugging Face") == 1
    fetched = {path.split("/")[4] for path, _ in hub.requests if "/resolve/" in path}
    assert len(fetched) == 1
    assert fetched <= set(REVISIONS.values())
    assert not [agent for _, agent in hub.requests if "torch/" in agent and "telemetry/off" not in agent]
    hub.requests.clear()
    again = python(code, hub.port, tmp_path)
    assert (again.stdout, again.stderr, hub.requests) == ("", "", [])


@pytest.mark.parametrize(
    ("fault", "code"),
    [("refused", VECTORS), ("silent", VECTORS), ("down", VECTORS), ("refused", ENCODER)],
    ids=["refused", "silent", "down", "encoder"],
)
def test_a_hub_out_of_reach_gets_one_sentence(hub, tmp_path, fault, code):
    hub.status = 503
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        if fault == "silent":
            other.listen()
        done = python(code, hub.port if fault == "down" else other.getsockname()[1], tmp_path)
    assert "is out of reach" in done.stdout
    assert done.stderr == ""
    assert len(hub.requests) == (fault == "down")


@pytest.mark.parametrize("status", [503, 403], ids=["down", "proxy"])
def test_a_hub_out_of_reach_has_its_own_error(hub, tmp_path, status):
    hub.status = status
    code = f"try: {VECTORS}\nexcept Exception as error: print(type(error).__name__)"
    assert python(code, hub.port, tmp_path).stdout == "HubUnreachableError\n"


def test_telemetry_is_off_before_anything_can_import_onnx_runtime(hub, tmp_path):
    code = "import os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert python(code, hub.port, tmp_path).stdout == "1 False\n"


def test_weights_in_bfloat16(tiny_encoder, tmp_path):
    from safetensors.torch import load_file, save_file

    folder = shutil.copytree(tiny_encoder, tmp_path / "halved")
    weights = load_file(folder / "model.safetensors")
    save_file({name: weight.bfloat16() for name, weight in weights.items()}, folder / "model.safetensors")
    code = f"from keysift.data.vectors.sources import VectorSource; source = VectorSource({str(folder)!r})"
    code += "; print(source.vectors(['refund']).dtype)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "float32\n"
    whole, halved = (VectorSource(str(source)).vectors(["refund"]) for source in (tiny_encoder, folder))
    np.testing.assert_allclose(halved, whole, rtol=0.01)
    encoders = [SentenceEncoder.of(VectorSource(str(source))) for source in (tiny_encoder, folder)]
    whole, halved = (encoder(encoder.tokens(BASE_TEXTS[:2]), 1) for encoder in encoders)
    np.testing.assert_allclose(halved, whole, atol=0.05)


@pytest.mark.slow
def test_a_multilingual_vocabulary_gives_its_everyday_words():
    words = set(VectorSource(MULTILINGUAL).common_words("abc", 25_000))
    assert words >= {"terrible", "broken", "rechnung"}
    assert "ierung" not in words  # an ending
    assert "酒店" in VectorSource(MULTILINGUAL).common_words("酒店", 25_000)


def test_deberta_keeps_its_convolution(tiny_encoder, tmp_path):
    import transformers

    folder = shutil.copytree(tiny_encoder, tmp_path / "deberta")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    pieces = transformers.AutoConfig.from_pretrained(folder).vocab_size
    config = transformers.DebertaV2Config(vocab_size=pieces, conv_kernel_size=3, **sizes)
    transformers.DebertaV2Model(config).save_pretrained(folder)
    settings = {"encoder": str(folder), "epochs": 0.1}
    keysift.train(BASE_TEXTS, BASE_LABELS, method="bert", settings=settings).save(tmp_path / "model")
    assert keysift.load(tmp_path / "model")._method.net.encoder.encoder.conv is not None


@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
def test_training_from_keywords_reads_the_tokenizer_once(tiny_encoder, monkeypatch):
    opened, find = [], sources.model_file
    monkeypatch.setattr(sources, "model_file", lambda source, name: opened.append(name) or find(source, name))
    texts = ["refund the invoice", "the parcel is late"] * 10
    keysift.train(texts, keywords={"billing": ["refund"], "delivery": ["parcel"]}, vectors=str(tiny_encoder))
    assert opened.count("tokenizer.json") == 1
    assert opened.count("model.safetensors") == 2  # for the input table, and for the encoder's layers

import gzip
import hashlib
import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BASE_TEXTS, FROZEN_MODELS, PROBES, any_text
from typer.testing import CliRunner

import keysift
from keysift.apps.cli import app
from keysift.errors import MAX_REQUEST_BYTES

TOKEN = "a-token-that-is-long-enough"
TEXTS = ["👍🏽 Hello. Refund the invoice.", "", None, 'A "late"\n\u2028parcel.']


def raw(server, head, body=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(f"POST /predict HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n".encode() + body)
    return connection


@pytest.mark.parametrize("options", [{}, {"sentences": 1, "keywords": "all", "top": 2}])
def test_results_are_those_of_the_command(server, served_model, tmp_path, options):
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    model, flags = server.folder / "model.keysift", [f"--{name}={value}" for name, value in options.items()]
    printed = (
        CliRunner().invoke(app, ["predict", str(model), str(tmp_path / "in.jsonl"), *flags]).stdout_bytes
    )
    rows = [json.loads(line) for line in printed.split(b"\n")[:-1]]
    answer = server.post("/predict", json={"texts": TEXTS, **options}).json()
    for text, one, row in zip(TEXTS, answer["results"], rows, strict=True):
        if text:
            assert {"text": text} | one == row
        else:  # a client can count on a label in every result, but a file's row with no text gets none
            assert (one["predicted"], row["predicted"]) == (served_model.predict(""), None)
    assert answer["model"] == hashlib.sha256(model.read_bytes()).hexdigest()[:12]


@settings(max_examples=30)
@given(st.lists(any_text.map(lambda text: text.encode(errors="replace").decode()), max_size=4))
def test_offsets_count_code_points(server, served_model, texts):
    results = server.results(texts)
    assert [one["predicted"] for one in results] == served_model.predict(texts)
    for text, one in zip(texts, results, strict=True):
        assert all(text[span["start"] : span["end"]] == span["text"] for span in one["keywords"])


@pytest.mark.slow
def test_why_not_compares_with_the_winner(server, served_model):
    texts = ["Refund the invoice. It is a parcel.", "late parcel"]
    assert (
        server.results(texts, why_not="shipping") == served_model.explain(texts, why_not="shipping").to_rows()
    )
    for body in ({"why_not": "nothing"}, {"why_not": "billing", "label": "billing"}):
        refused = server.post("/predict", json={"texts": texts, **body})
        assert (refused.status_code, "why_not" in refused.text) == (422, True)


def test_requests_at_once_each_get_their_own_answer(server):
    asked = [((BASE_TEXTS * 2)[n % 30 :][: n % 17], n % 2) for n in range(200)] + [(BASE_TEXTS * 400, 1)]
    alone = [server.results(texts, top=top) for texts, top in asked]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda one: server.results(one[0], top=one[1]), asked)) == alone
    assert alone[-1] == server.results(BASE_TEXTS, top=1) * 400


@pytest.mark.slow
def test_small_requests_are_answered_while_a_large_one_runs(server):
    with ThreadPoolExecutor(1) as pool:
        body = json.dumps({"texts": ["My parcel is late. " * 7] * 100_000})
        large, answered = pool.submit(server.post, "/predict", content=body), []
        while not large.done():
            server.results(PROBES)
            answered.append(float(server.get("/metrics").text.split("\nkeysift_texts_total ")[1].split()[0]))
    assert large.result().status_code == 200
    assert any(10_000 < count - answered[0] < 90_000 for count in answered)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"secret", "body"),
        (b'{"texts": ["secret\xff"]}', "body"),
        (b"{}", "texts"),
        (b'{"text": "secret"}', "text:"),
        (b'{"texts": "secret"}', "texts"),
        (b'{"texts": ["secret", 7]}', "texts.1"),
        (b'{"texts": [], "sentences": -1}', "sentences"),
        (b'{"texts": [], "keywords": true}', "keywords"),
        (b'{"texts": [], "top": 1000}', "top"),
        (b'{"texts": [], "label": "nothing"}', "label"),
        (json.dumps({"texts": [""] * 100_001}).encode(), "texts"),
        (json.dumps({"texts": ["secret " * 100_000], "keywords": "all"}).encode(), "keywords"),
    ],
    ids=range(12),
)
def test_malformed_input_names_the_field_and_repeats_no_text(server, body, field):
    response = server.post("/predict", content=body)
    assert response.status_code == 422
    assert field in response.json()["detail"]
    assert "secret" not in response.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin(server, headers, status):
    assert server.post("/predict", json={"texts": []}, headers=headers).status_code == status


def test_a_large_body_is_refused_before_it_is_sent(server):
    with raw(server, f"Content-Length: {MAX_REQUEST_BYTES + 1}") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    size = MAX_REQUEST_BYTES + 1
    with raw(server, "Transfer-Encoding: chunked", b"%x\r\n" % (2 * size) + b" " * size) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_client_that_leaves_does_no_harm(server):
    raw(server, "Content-Length: 100", b'{"texts"').close()
    assert server.get("/health").json() == {"status": "ok"}


def test_info_and_metrics(server, served_model):
    assert server.get("/info").json()["labels"] == served_model.labels
    assert server.get("/secret").status_code == server.get("/docs").status_code == 404
    metrics = server.get("/metrics").text
    assert 'keysift_request_seconds_count{path="/info",status="200"}' in metrics
    assert "secret" not in metrics


@pytest.mark.slow
def test_a_file_comes_back_labelled_and_is_not_kept(server):
    response = server.post(
        "/label-file", params={"name": "../my é.csv"}, content=b"id;Review\n007;Late parcel\n"
    )
    assert response.headers["Content-Disposition"] == "attachment; filename*=UTF-8''my%20%C3%A9-labelled.csv"
    assert response.content.decode("utf-8-sig").splitlines()[1].startswith("007;Late parcel;shipping;0,")
    refused = server.post("/label-file", params={"name": "a.csv"}, content=b"one,two\na,b\n")
    assert (refused.status_code, refused.json()["detail"][:21]) == (422, "a.csv has the columns")
    assert not list(server.scratch.rglob("*.csv"))


@pytest.mark.slow
@pytest.mark.parametrize("extension", ["xlsx", "xlsm"])
def test_an_uploaded_workbook_returns_as_itself(server, extension):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("May")
        sheet.write_row("A3", ["id", "text"])
        sheet.write_row("A5", ["=1+1", "Late parcel"])
        sheet.write("A6", 3)
    response = server.post("/label-file", params={"name": f"a.{extension}"}, content=file.getvalue())
    assert response.headers["Content-Disposition"].endswith(f"a-labelled.{extension}")
    assert "no%20text" in response.headers["Keysift-Notes"]
    sheet = openpyxl.load_workbook(io.BytesIO(response.content))["May"]
    assert [sheet[name].value for name in ("A5", "C5", "C6")] == ["=1+1", "shipping", None]


def swelling(name):
    file, spaces = io.BytesIO(), b" " * (9 * MAX_REQUEST_BYTES)
    if name == "a.csv.gz":
        return gzip.compress(spaces, 1)
    if name == "a.parquet":
        pl.DataFrame({"text": pl.repeat("late " * 2000, 20_000, eager=True)}).write_parquet(file)
    elif name == "a.xlsx":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("xl/workbook.xml", spaces)
            archive.infolist()[0].file_size = 10
    else:
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.write_string(0, 0, "text")
            sheet.write_string(1_000_000, 16_000, "far")
    return file.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.parquet", "sparse.xlsx"])
def test_a_file_that_unpacks_far_beyond_the_limit(server, name):
    assert server.post("/label-file", params={"name": name}, content=swelling(name)).status_code == 413
    assert server.results(PROBES[:1])[0]["predicted"] == "billing"


@pytest.mark.slow
def test_an_upload_with_other_quotes_a_title_or_nested_json(server):
    content = b"Tickets\n\nid,text\n1,'Late, lost parcel'\n\n2,'Refund, it\\'s due'\n"
    lines = server.post("/label-file?name=a.csv&quotes=single-backslash", content=content).text.splitlines()
    starts = [
        "Tickets",
        "",
        "id,text,predicted",
        '1,"Late, lost parcel",shipping',
        "",
        '2,"Refund, it\'s due"',
    ]
    assert [line[: len(start) or None] for line, start in zip(lines, starts, strict=True)] == starts
    content = json.dumps([{"data": {"one": "Late parcel", "two": "Refund"}}])
    row = server.post("/label-file?name=a.json&text=data.one", content=content).json()
    assert (row["data"]["two"], row["predicted"]) == ("Refund", "shipping")


def test_a_workbook_stays_a_workbook(server):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["one", "two"], [5, "Refund my fee"]):
        book.active.append(row)
    book.save(file)
    response = server.post("/label-file", params={"name": "a.xlsx", "text": "two"}, content=file.getvalue())
    rows = list(openpyxl.load_workbook(io.BytesIO(response.content)).active.values)
    assert rows[1][:3] == (5, "Refund my fee", "billing")


@pytest.mark.parametrize(
    ("options", "token", "message"),
    [
        (["--host", "0.0.0.0"], None, "needs a token"),
        (["--host", ""], None, "needs a token"),
        (["--allow-host", "labels.example"], None, "needs a token"),
        ([], "", "16 or more"),
        (["--token-file", "absent"], None, "absent"),
    ],
)
def test_it_will_not_start_unguarded(options, token, message):
    result = CliRunner().invoke(app, ["serve", "no-such-model", *options], env={"KEYSIFT_TOKEN": token})
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.slow
def test_an_upload_outlasts_a_signal_to_the_whole_group(serving, served_model):
    with serving(served_model) as server, ThreadPoolExecutor(1) as pool:
        upload = pool.submit(server.post, "/label-file?name=a.csv", content=b"text\nlate parcel\n")
        while not list(server.scratch.rglob("a.csv")):
            time.sleep(0.01)
        time.sleep(0.2)  # into the imports of its process
        os.killpg(server.process.pid, signal.SIGTERM)
        assert "shipping" in upload.result().text
        assert server.process.wait(60) == 143


@pytest.mark.slow
def test_a_port_in_use(server):
    command = [sys.executable, "-m", "keysift", "serve", "model.keysift", "--port", str(server.port)]
    done = subprocess.run(
        command, cwd=server.folder, capture_output=True, text=True, timeout=120, check=False
    )
    assert (done.returncode, done.stderr.startswith("Error: Cannot listen")) == (1, True)


@pytest.mark.slow
def test_a_token_a_neural_model_and_the_end(serving, tmp_path):
    model = keysift.load(FROZEN_MODELS / "format-1-han.keysift")
    (tmp_path / "token").write_text(f"\ufeff{TOKEN}\r\n", "utf-8")
    with serving(model, "--token-file", tmp_path / "token", "--allow-host", "labels.example") as server:
        assert [server.get(path).status_code for path in ("/health", "/info", "/metrics")] == [200, 401, 401]
        assert server.get("/info", headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
        server.client.headers.update({"Authorization": f"Bearer {TOKEN}", "Host": "labels.example"})
        assert server.results(["We a1x today."])[0]["predicted"] == model.predict("We a1x today.")

        body = b'{"texts": ["a"]}'
        head = f"Authorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\nExpect: 100-continue"
        with raw(server, head) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            with pytest.raises(httpx.TransportError):  # noqa: PT012
                while server.get("/health"):
                    time.sleep(0.05)
            connection.sendall(body)
            assert connection.recv(100).startswith(b"HTTP/1.1 200")
        assert server.process.wait(60) == 143


@pytest.mark.slow
def test_the_api_keeps_to_its_description(serving, tagging_model, tmp_path):
    with serving(tagging_model) as server:
        checks = (
            "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        )
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}openapi.json"]
        # Each upload starts a process, so those have tests of their own.
        command += ["--checks", f"{checks},negative_data_rejection", "--exclude-path", "/label-file"]
        command += ["--max-examples", "60", "--generation-deterministic"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode == 0, done.stdout

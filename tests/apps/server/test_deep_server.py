import json

import pytest
from playwright.sync_api import expect
from support import deep_model

pytestmark = pytest.mark.slow

SENTENCES = ["Très 👍🏽 bon.", "Refund the invoice."]
TEXT = " ".join(SENTENCES)


@pytest.fixture(scope="module")
def server(serving):
    with serving(deep_model(1)) as running:
        yield running


def test_results_have_the_tier_as_described(server):
    read, empty = server.results([TEXT, None])
    assert [read, empty] == deep_model(1).explain([TEXT, None]).to_rows()
    assert [span["text"] for span in read["read_sentences"]] == SENTENCES
    assert (read["tier"], empty["tier"]) == ("encoder", "sift")
    described = server.get("/openapi.json").json()["components"]["schemas"]["Result"]
    assert set(read) <= set(described["properties"])
    assert "tier" not in described["required"]


def test_an_upload_has_the_tier(server):
    answer = server.post("/label-file?name=a.jsonl", content=json.dumps({"text": TEXT}))
    assert answer.json() == {"text": TEXT, **server.results([TEXT])[0]}


def test_the_page_marks_what_was_read(server, visit):
    expect.set_options(timeout=30_000)
    page = visit(server.url)
    page.fill("#text", TEXT)
    expect(page.locator("#highlights .read")).to_have_text(SENTENCES)
    expect(page.locator("#highlights .tier")).to_have_text("by sift and the encoder")
    expect(page.locator(".legend:visible")).to_contain_text("Read by the encoder")

import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from support import BASE_LABELS, BASE_TEXTS, PROBES

import keysift

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def served(serving, tiny_encoder):
    with warnings.catch_warnings(action="ignore"):  # that an untrained encoder does not help
        model = keysift.train(BASE_TEXTS, BASE_LABELS, method="embed", vectors=tiny_encoder)
    with serving(model) as server:
        yield model, server


def test_the_results_equal_the_local_ones(served):
    model, server = served
    results = server.results([*PROBES, None])
    assert results == model.explain([*PROBES, None]).to_rows()
    assert [result["tier"] for result in results] == ["encoder"] * len(PROBES) + ["sift"]


def test_requests_that_share_a_call_each_get_their_own_answer(served):
    model, server = served
    asked = [BASE_TEXTS[n % 20 :][: n % 3] for n in range(120)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(server.results, asked)) == [model.explain(texts).to_rows() for texts in asked]


def test_the_page_marks_what_was_read_when_asked_why_not(served, visit):
    expect.set_options(timeout=30_000)
    page = visit(served[1].url)
    page.fill("#text", PROBES[0])
    page.select_option("#why-not", "shipping")
    expect(page.locator("#highlights .rival")).to_have_text("shipping")
    expect(page.locator("#highlights .read")).to_have_text(PROBES[0])
    expect(page.locator(".legend:visible")).to_contain_text("Read by the encoder")

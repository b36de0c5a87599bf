import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json
from support import BASE_LABELS, BASE_TEXTS

import keysift
from keysift.apps.server.json_rows import json_rows
from keysift.model.explain.explanation import columns_of

OPTIONS = [{}, {"sentences": "all", "keywords": "all", "top": 2}, {"keywords": 0, "why_not": "billing"}]
PARTS = [
    '"',
    "\\",
    "%b",
    "\n",
    "\x00",
    "\x1f" * 70,
    "\x7f",
    ",",
    "👍🏽",
    "遅い",
    "x" * 63,
    " late parcel. " * 9,
]


def assert_written_as_rows(model, texts, options):
    found = model.explain(texts, **options)
    assert json_rows(texts, columns_of(found)) == list(map(to_json, found.to_rows()))


@settings(max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PARTS)).map("".join) | st.none()), st.sampled_from(OPTIONS))
def test_the_bytes_are_those_of_the_rows(served_model, texts, options):
    assert_written_as_rows(served_model, texts, options)


@pytest.mark.parametrize("texts", [[], [None, "", *PARTS, *BASE_TEXTS]])
def test_spans_of_a_multi_label_model_keep_their_labels(texts):
    model = keysift.train(BASE_TEXTS, [[label, "any"] for label in BASE_LABELS])
    for options in OPTIONS:
        assert_written_as_rows(model, texts, options)

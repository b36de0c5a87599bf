"""Data that many tests share."""

import gzip
import json
import os
import random
import subprocess
import sys
import warnings
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import strategies as st

WORDS = {
    "billing": ["refund", "invoice", "fee"],
    "shipping": ["parcel", "courier", "late"],
    "account": ["password", "login", "reset"],
}
FRAMES = [
    "Question about {}.",
    "Please help with the {}.",
    "{} problem again.",
    "Hello team, it is about my {}.",
]
BASE_TEXTS = [frame.format(word) for words in WORDS.values() for word in words for frame in FRAMES]
BASE_LABELS = [label for label, words in WORDS.items() for _ in words for _ in FRAMES]
PROBES = ["refund the invoice", "parcel is late", "reset my password"]
PROBE_LABELS = list(WORDS)

PROJECT = Path(__file__).parents[1]
FROZEN_MODELS = PROJECT / "tests" / "frozen"
SHARED_DATA = PROJECT.parent / "shared" / "data"


def needs_shared(test):
    reason = "the public data sets are not beside the project"
    return pytest.mark.slow(pytest.mark.skipif(not SHARED_DATA.is_dir(), reason=reason)(test))


@cache
def sample_reviews():
    """The bundled sample, as (texts, labels)."""
    lines = files("keysift").joinpath("sample/reviews.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    return [row["text"] for row in rows], [row["label"] for row in rows]


FROZEN_DEEP = FROZEN_MODELS / "format-2-deep.keysift"


@cache
def deep_model(effort):
    """With the labels of BASE_TEXTS, and no training."""
    import keysift

    return keysift.load(FROZEN_DEEP).with_effort(effort)


def shared_rows(name, part):
    with gzip.open(SHARED_DATA / name / f"{part}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def shared_set(name, part):
    """One part of a public data set, as (texts, labels)."""
    rows = shared_rows(name, part)
    return [row["text"] for row in rows], [row.get("labels", row.get("label")) for row in rows]


FILLER = ["we", "it", "today", "order", "item", "shop", "week", "box", "again", "really", "note", "team"]
FILLER += ["case", "thing", "time", "call", "page"]


def topic_texts(labels, rows_each, seed=0, multilabel=False):
    """(texts, labels). One of a text's three sentences has a cue word for each of its labels."""
    chance = random.Random(seed)

    def sentence(cues=()):
        return " ".join([*chance.sample(FILLER, 3), *cues, *chance.sample(FILLER, 2)]).capitalize() + "."

    texts, truth = [], []
    for label in list(range(labels)) * rows_each:
        own = sorted({label, chance.randrange(labels)}) if multilabel else [label]
        cues = [f"{chance.choice('abc')}{number}x" for number in own]
        texts.append(" ".join(chance.sample([sentence(), sentence(), sentence(cues)], 3)))
        truth.append(own if multilabel else label)
    return texts, truth


def hazy_texts(sizes, seed=0, clarity=0.15):
    """(texts, labels), with `sizes` rows of each. Words only hint at a label, so models make mistakes."""
    chance = random.Random(seed)
    labels = [label for label, size in sizes.items() for _ in range(size)]
    chance.shuffle(labels)

    def word(label):
        owner = label if chance.random() < clarity else chance.choice([*sizes, "any", "some"])
        return f"{owner}{chance.randrange(12)}x"

    return [" ".join(word(label) for _ in range(30)) + "." for label in labels], labels


def run_python(code, *arguments, **environment):
    """What a fresh process prints. It can import this module."""
    paths = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": paths, **environment}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def spans_of(spans):
    return [(span.start, span.end) for span in spans]


def file_bytes(model, folder):
    model.save(folder / "bytes.keysift")
    return (folder / "bytes.keysift").read_bytes()


PIECES = [
    *("refund", "invoice", "Parcel", "late", "good", "awful", "a0x", "b1x", "c2x", "Mr", "e.g.", "I", "2.5"),
    *("don't", "l'eau", "www.a.org", "The", "<br/>", "<p>", "<b>", "</b>", "<!--", "-->", "<script>"),
    *("</script", "&amp;", "&#39;", "&#x1F600;", "&nbsp;", "&#10;", "&eacute;"),
    *" \n\r\t.!?,:;\"'()<>&-*/“”。！…好กीé\u0301\u200d\u00ad\ufe0f\ud800\udc00\x00\u2028👍🏽🇩",
    *(". ", " ", "\n\n"),
]
any_text = st.lists(st.sampled_from(PIECES) | st.characters(exclude_categories=()), max_size=40).map("".join)
HOSTILE = """</script><img src=x onerror=alert(1)> "'&amp; <!-- {{ 7 * 7 }} <b>"""


def messy_reviews():
    """(texts, labels, weights), with a mistyped label, a rare one, and rows that cannot teach."""
    texts, labels = sample_reviews()
    extra = [
        ("Charged twice.", f" {labels[0].upper()}", 1.0),
        ("A zebra ate it.", "zoo", 2.0),
        ("", labels[0], 1.0),
        ("4111 1111 1111 1111", labels[0], 1.0),
        ("No label.", None, 1.0),
        ("No weight.", labels[0], 0.0),
    ]
    rows = [*zip(texts, labels, [1.0] * len(texts), strict=True), *extra]
    return map(list, zip(*rows, strict=True))


def warnings_and_facts(train, *arguments, **options):
    """What must not depend on whether training was in memory, on disk or on Spark."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        info = train(*arguments, **options).info()
    said = [str(one.message) for one in caught if one.category.__name__ == "KeysiftWarning"]
    counts = {
        name: value for name, value in info.items() if name.startswith("rows") and name != "rows_sampled"
    }
    return said, counts, [info[name] for name in ("labels", "label_counts", "data_hash", "split", "options")]

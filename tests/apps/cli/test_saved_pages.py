"""What holds for every saved page: axe-core finds no fault, and it fits a phone."""

from pathlib import Path

import pytest
from support import BASE_LABELS, BASE_TEXTS, FROZEN_MODELS, HOSTILE, deep_model, sample_reviews, topic_texts

import keysift

PHONE = {"viewport": {"width": 390, "height": 800}}


@pytest.fixture
def check(visit, check_accessibility):
    def check_page(name, search=None):
        page = visit(Path(name), **PHONE)
        if search:
            page.select_option("#group", "")
            page.fill("#search", search)
            assert page.locator(".hit").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        check_accessibility(page)
        return page

    return check_page


@pytest.mark.parametrize(
    ("name", "legend"),
    [
        ("format-3-embed", "For the label"),
        ("format-2-deep", "Read by the encoder"),
        ("format-1-han", "Where the model looked"),
    ],
)
def test_the_report_and_the_evaluation_of_other_methods(run, check, name, legend):
    path = f"{name}.keysift"
    model = deep_model(1) if "deep" in name else keysift.load(FROZEN_MODELS / path)
    model.save(path)
    texts = [*BASE_TEXTS[::6], f"שלום, refund {HOSTILE}"]
    labels = [model.labels[row % 2] for row in range(len(texts))]
    run.write_csv("new.csv", [("text", "label"), *zip(texts, labels, strict=True)])
    for command in ("predict", "evaluate"):
        run(command, path, "new.csv", "-o", f"{command}.html")
        page = check(f"{command}.html", "refund")
        assert path in page.inner_text("h1 + p")
        assert "new.csv" in page.inner_text("h1 + p")
        assert legend in page.inner_text(".legend")
        page.click("#clear")
        shown = page.locator("#cards .verdict strong").all_inner_texts()
        assert sorted(shown) == sorted(map(str, model.predict(texts)))


def test_an_evaluation_of_many_labels_to_a_text_against_an_old_model(run, check, tagging_model):
    texts, labels = topic_texts(22, 1, multilabel=True)
    old = keysift.train(*topic_texts(2, 10, multilabel=True))
    page = keysift.evaluate(tagging_model, texts, labels, against=old).to_html()
    Path("out.html").write_text(page, "utf-8")
    assert check("out.html").locator("#changes, #mistakes, .notice.warning").count() == 3


def test_the_page_of_the_demo(run, check):
    run("demo")
    assert check("keysift-demo.html", "parcel").locator("#shares button").count() == 4


def test_the_page_of_discover(run, check):
    run.write_csv("pile.csv", [("text",), *zip(sample_reviews()[0][::3])])
    run("discover", "pile.csv", "--vectors", "none", "-n", 3, "-o", "out.html")
    assert check("out.html").locator("article").count() == 3


def test_the_summary_of_a_labelling_project(run, check):
    truth = dict(zip(BASE_TEXTS, BASE_LABELS, strict=True))
    project = keysift.label(BASE_TEXTS, lambda texts: map(truth.get, texts), budget=20, vectors="none")
    Path("out.html").write_text(project.to_html(), "utf-8")
    assert check("out.html").locator("tbody tr").count() == 3

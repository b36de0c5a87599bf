"""keysift.evaluate, and evaluate -o and --against."""

import json
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix
from support import BASE_LABELS, BASE_TEXTS, HOSTILE, topic_texts

import keysift
from keysift.model.explain import to_html as cards


def noisy(labels, share, seed=0):
    chance = random.Random(seed)
    return [chance.choice(labels) if chance.random() < share else label for label in labels]


@pytest.fixture(scope="module")
def models():
    """A good model, and a poor one that lacks the first label and has one of its own."""
    texts, labels = topic_texts(4, 30)
    poor = [label or 9 for label in noisy(labels, 0.6)]
    return keysift.train(texts, labels), keysift.train(texts[:40], poor[:40])


@pytest.fixture(scope="module")
def data():
    texts, labels = topic_texts(4, 20, seed=1)
    return texts, [None, *noisy(labels, 0.3)[1:]]


def rows_shown(page):
    return sorted(page.eval_on_selector_all("#cards article", "all => all.map(card => card.dataset.row - 1)"))


def test_the_rows_behind_each_cell_and_each_share_kept(models, data):
    model, (texts, labels) = models[0], data
    found, predicted = keysift.evaluate(model, texts, iter(labels)), model.predict(texts)
    assert found.report == model.evaluate(texts, labels)
    for (actual, given), count in np.ndenumerate(confusion_matrix(labels[1:], predicted[1:])):
        rows = found.rows(actual, given)
        assert len(rows) == count
        assert all((labels[row], predicted[row]) == (actual, given) for row in rows)
    confidences, is_right = model.predict_proba(texts).max(1)[1:], np.equal(labels[1:], predicted[1:])
    for point in found.coverage:
        kept = confidences >= point.confidence
        assert (point.share, point.accuracy) == pytest.approx((kept.mean(), is_right[kept].mean()))
    assert found.coverage[-1].share == 1


@pytest.mark.parametrize("rows", [6, 20, 80])
def test_changes_are_listed_and_tested_for_chance(models, data, rows):
    (new, old), texts, labels = models, data[0][:rows], data[1][:rows]
    changes = keysift.evaluate(new, texts, labels, against=old).changes
    every = zip(range(rows), labels, old.predict(texts), new.predict(texts), strict=True)
    wanted = [one for one in every if one[1] is not None and one[2] != one[3]]
    assert [(one.row, one.actual, one.old, one.new) for one in changes.changed] == wanted
    fixed, broken = (sum(one[1] == one[place] for one in wanted) for place in (3, 2))
    assert (changes.fixed, changes.broken, changes.still_wrong) == (
        fixed,
        broken,
        len(wanted) - fixed - broken,
    )
    assert changes.p_value == pytest.approx(binomtest(fixed, fixed + broken).pvalue)
    assert changes.beyond_chance == (changes.p_value < 0.05)
    before = old.evaluate(texts, labels)
    assert (changes.old_accuracy, changes.old_macro_f1) == pytest.approx((before.accuracy, before.macro_f1))
    assert changes.gain == pytest.approx(new.evaluate(texts, labels).accuracy - before.accuracy)
    assert keysift.evaluate(new, texts * 5, labels * 5, against=old).changes.p_value == changes.p_value


def test_against_on_the_terminal_in_json_and_in_the_page(run, visit, models, data):
    for model, name in zip(models, ("new.keysift", "old.keysift"), strict=True):
        model.save(name)
    run.write_csv("a.csv", [("text", "label"), *zip(*data, strict=True)])
    found = keysift.evaluate(models[0], *data, against=models[1])
    command = ("evaluate", "new.keysift", "a.csv", "--against", "old.keysift")
    assert run.json(*command) == json.loads(json.dumps(found.to_dict()))
    said = run(*command, "-o", "out.html", "--fail-under", 1, code=1).stdout
    assert "is beyond chance" in said
    assert f"{found.changes.fixed} fixed, {found.changes.broken} broken" in said
    assert "The loss of" in run("evaluate", "old.keysift", "a.csv", "--against", "new.keysift").stdout
    assert "same predictions" in run("evaluate", "new.keysift", "a.csv", "--against", "new.keysift").stdout

    page = visit(Path("out.html"))
    assert "is beyond chance" in page.inner_text("#changes")
    assert page.locator("#plots svg").count() == 2
    assert len(rows_shown(page)) == round((1 - found.report.accuracy) * found.report.rows)
    page.click("[data-opens=fixed]")
    assert rows_shown(page) == [one.row for one in found.changes.changed if one.outcome == "fixed"]
    for actual, predicted in [(0, 0), *((one.actual, one.predicted) for one in found.report.confusions[:2])]:
        page.locator("#matrix tr").nth(actual + 1).locator("td").nth(predicted).click()
        assert rows_shown(page) == found.rows(actual, predicted)


def test_several_labels_to_a_text(visit, tagging_model, tmp_path):
    texts, labels = topic_texts(4, 10, seed=1, multilabel=True)
    labels = [[], *noisy(labels, 0.5)[1:-1], [0, 1, 2, 3]]
    old = keysift.train(texts, labels)
    found = keysift.evaluate(tagging_model, texts, labels, against=old)
    sets = list(zip(map(set, labels), map(set, tagging_model.predict(texts)), strict=True))
    for one in found.report.confusions:
        assert len(found.rows(one.actual, one.predicted)) == one.count
    missed = [row for row, (actual, given) in enumerate(sets) if 0 in actual - given and given <= actual]
    assert found.rows(0, None) == missed != []
    changed = [row for row, given in enumerate(old.predict(texts)) if set(given) != sets[row][1]]
    assert [one.row for one in found.changes.changed] == changed
    (tmp_path / "out.html").write_text(found.to_html(), "utf-8")
    page = visit(tmp_path / "out.html")
    page.locator("#matrix tr").nth(1).locator("td").last.click()
    assert rows_shown(page) == missed
    assert "0, missed" in page.inner_text("#filters")
    page.locator("#matrix tr").last.locator("button").first.click()
    assert "given as an extra label" in page.inner_text("#filters")
    assert "extra" in page.locator("#cards article").first.locator("dt").all_inner_texts()


def test_a_page_that_holds_only_part_has_texts_of_every_cell(visit, models, data, tmp_path, monkeypatch):
    monkeypatch.setattr(cards, "MOST_CARDS", 20)
    (tmp_path / "out.html").write_text(keysift.evaluate(models[0], *data).to_html(), "utf-8")
    page = visit(tmp_path / "out.html")
    assert "20 of 79 texts" in page.inner_text(".partial")
    for cell in page.locator("#matrix button").all():
        cell.dispatch_event("click")
        assert rows_shown(page)
    page.locator("#matrix .right").first.click()
    assert "the page holds" in page.inner_text("#found")


def test_markup_stays_text_among_many_labels_on_a_phone(run, visit):
    keysift.train(BASE_TEXTS, [label + HOSTILE for label in BASE_LABELS]).save("m.keysift")
    rows = [(text + HOSTILE, f"{row // 2}{HOSTILE}") for row, text in enumerate(BASE_TEXTS)]
    run.write_csv("a.csv", [("text", "label"), *rows])
    run("evaluate", "m.keysift", "a.csv", "--against", "base.keysift", "-o", "out.html")
    page = visit(Path("out.html"), viewport={"width": 360, "height": 700})
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("#mistakes button").first.click()
    assert page.locator("#cards .text").first.text_content().endswith(HOSTILE)


def test_what_cannot_be_done_is_refused(run, base_model, tagging_model):
    tagging_model.save("tags.keysift")
    command = ("evaluate", "base.keysift", "base.csv")
    assert "two of a kind" in run.refusal(*command, "--against", "tags.keysift")
    assert "none.keysift" in run.refusal(*command, "--against", "none.keysift", "-o", "out.html")
    Path("old.html").write_bytes(Path("base.keysift").read_bytes())
    assert "replace the input" in run.refusal(*command, "--against", "old.html", "-o", "old.html")
    assert ".html" in run(*command, "-o", "out.csv", code=2).stderr
    for labels, why in (([None], "No row has a label"), ([["a", "b"]], "one label a text")):
        with pytest.raises(keysift.KeysiftError, match=why):
            keysift.evaluate(base_model, ["fee"], labels)
    with pytest.raises(keysift.KeysiftError, match="against is of type str"):
        keysift.evaluate(base_model, ["fee"], ["billing"], against="old.keysift")


def test_rows_count_as_in_the_file_when_a_label_map_drops_some(run, visit):
    run.write_csv("later.csv", [("text", "label"), ("Hello.", "junk"), ("My parcel is late.", "billing")])
    run.write_csv("map.csv", [("from", "to"), ("junk", "")])
    run("evaluate", "base.keysift", "later.csv", "--label-map", "map.csv", "-o", "scores.html")
    assert "row 2" in visit(Path("scores.html")).inner_text("main")


def confidences_in(path):
    if path.suffix == ".jsonl":
        return pl.Series([json.loads(line)["confidence"] for line in path.read_text("utf-8").splitlines()])
    if path.suffix == ".tsv":
        return pl.read_csv(path, separator="\t")["confidence"]
    read = {".csv": pl.read_csv, ".xlsx": pl.read_excel, ".parquet": pl.read_parquet}[path.suffix]
    return read(path)["confidence"]


@pytest.mark.parametrize("multilabel", [False, True])
def test_each_printed_cut_keeps_what_it_promises_in_every_format(run, visit, multilabel):
    texts, labels = topic_texts(4, 30, multilabel=multilabel)
    if multilabel:  # so that it may give no label
        texts, labels = [*texts, *(f"We call the shop {n}." for n in range(30))], [*labels, *[[]] * 30]
    model = keysift.train(texts, labels)
    model.save("m.keysift")
    texts, labels = topic_texts(4, 20, seed=1, multilabel=multilabel)
    # Copies tie, repeats bring the confidence close to 1, and the last has none.
    texts += [*texts[:5], *(f"{text} " * 6 for text in texts[:10]), "We call today.", "The shop page.", " "]
    labels = noisy([*labels, *labels[:5], *labels[:10], *labels[:3]], 0.15)
    run.write_jsonl("a.jsonl", [{"text": t, "label": label} for t, label in zip(texts, labels, strict=True)])
    predicted = model.predict(texts)
    assert ([] in predicted[:-1]) == multilabel
    is_right = np.array(
        [
            np.array_equal(np.sort([a], None), np.sort([b], None))
            for a, b in zip(labels, predicted, strict=True)
        ]
    )
    points = run.json("evaluate", "m.keysift", "a.jsonl", "-o", "out.html")["coverage"]
    promises = [(one["confidence"], one["share"], one["accuracy"], 1e-9) for one in points]

    page = visit(Path("out.html"))
    for cells in page.locator("#cuts tbody tr").evaluate_all(
        "all => all.map(row => [...row.cells].map(cell => cell.textContent))"
    ):
        promises.append((float(cells[2]), *(float(cell[:-1]) / 100 for cell in cells[:2]), 0.001))
    best = max(one["accuracy"] for one in points if one["share"] < 1)
    for aim, wanted in [("right", (best + is_right.mean()) / 2), ("kept", 0.05), ("kept", 0.777)]:
        page.select_option("#aim", aim)
        page.fill("#wanted", str(100 * wanted))
        cut, share, right = page.locator("#cut-answer strong").all_inner_texts()
        promises.append((float(cut), float(share[:-1]) / 100, float(right[:-1]) / 100, 0.001))
        assert promises[-1][1 if aim == "kept" else 2] >= wanted - 0.001
        if aim == "right":
            most = max(one["share"] for one in points if one["accuracy"] >= wanted)
            assert promises[-1][1] == pytest.approx(most, abs=0.001)
    page.fill("#wanted", "101")
    assert "up to 100" in page.inner_text("#cut-answer")

    for suffix in ("csv", "tsv", "xlsx", "jsonl", "parquet"):
        run("predict", "m.keysift", "a.jsonl", "-o", f"out.{suffix}")
        confidences = confidences_in(Path(f"out.{suffix}")).fill_null(0)
        for cut, share, accuracy, within in promises:
            kept = (confidences >= cut).to_numpy()
            assert (kept.mean(), is_right[kept].mean()) == pytest.approx((share, accuracy), abs=within)


@pytest.fixture(scope="module")
def many_labels(tmp_path_factory):
    """An evaluation with more labels than the matrix holds, and its page."""
    (texts, labels), (later, actual) = (topic_texts(30, 5, seed) for seed in (0, 1))
    named = "a_label_with_a_long_name_{}".format
    model = keysift.train(texts, list(map(named, labels)))
    found = keysift.evaluate(model, later, list(map(named, noisy(actual, 0.4))))
    path = tmp_path_factory.mktemp("pages") / "many.html"
    path.write_text(found.to_html(model_name="new.keysift", data_name="later.csv"), "utf-8")
    return found, path


def test_a_labels_row_opens_its_mistakes_and_the_table_sorts(visit, many_labels):
    found, page = many_labels[0], visit(many_labels[1])
    assert page.title().startswith("new.keysift on later.csv")
    for wanted in (sorted, lambda counts: sorted(counts, reverse=True)):
        page.get_by_role("button", name="mistakes", exact=True).click()
        counts = list(map(int, page.locator("#scores th + td").all_inner_texts()))
        assert counts == wanted(counts)
    name = page.locator("#scores tbody th").first
    name.click()
    label = name.inner_text()
    pairs = [((label, other), (other, label)) for other in found.report.per_label if other != label]
    assert rows_shown(page) == sorted(row for pair in pairs for cell in pair for row in found.rows(*cell))
    assert len(rows_shown(page)) == counts[0] > 0


def test_paper_gets_whole_tables_and_the_filters(visit, many_labels):
    page = visit(many_labels[1], viewport={"width": 688, "height": 1000})  # A4 within its margins
    page.fill("#search", "order")
    page.emulate_media(media="print")
    is_cut = "box => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1"
    assert page.locator(".scrolls").evaluate_all(f"all => all.map({is_cut})") == [False] * 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
    assert page.locator("details td").evaluate_all("all => all.every(cell => cell.checkVisibility())")
    assert page.locator("#filters .chip").all_inner_texts() == ["Mistakes", "Search: order", "Most confident"]
    assert page.locator("#filters").is_visible()


IS_SEEN = """node => {
    const box = node.getBoundingClientRect();
    const isOnTop = y => node.contains(document.elementFromPoint(box.x + box.width / 2, y));
    return isOnTop(box.top + 2) && isOnTop(box.bottom - 2);
}"""


def test_a_phone_shows_a_name_beside_its_numbers(visit, many_labels):
    page = visit(many_labels[1], viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for table in ("#scores", "#mistakes", "#matrix"):
        cells = page.locator(f"{table} tbody tr").first.locator("th, td")
        cells.last.evaluate("cell => cell.scrollIntoView({block: 'center', inline: 'end'})")
        assert cells.first.evaluate(IS_SEEN), table
        assert cells.last.evaluate(IS_SEEN), table


def test_the_keyboard_skips_to_the_search_and_never_loses_the_focus(visit, many_labels):
    page = visit(many_labels[1])
    page.keyboard.press("Tab")
    assert page.locator(":focus").evaluate(IS_SEEN)
    page.keyboard.press("Enter")
    page.keyboard.type("order")
    assert page.url.endswith("#search=order")
    page.locator("#mistakes tbody button").last.focus()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").evaluate(IS_SEEN)
    opened = page.locator(":focus").get_attribute("data-opens")
    page.keyboard.press("Enter")
    assert page.locator("#group:focus").input_value() == opened

import re
from pathlib import Path

import pytest
from support import BASE_LABELS, BASE_TEXTS, HOSTILE

import keysift

BASE = ("digest", "base.keysift", "base.csv")


def test_proposed_themes_are_kept_and_an_edited_file_is_never_replaced(run):
    first = run.json(*BASE, "--vectors", "none")
    assert run.json(*BASE, "--themes", "base.themes.txt") == first
    assert "base.themes.txt" in run(*BASE, "--vectors", "none").stderr
    Path("base.themes.txt").write_text("money: refund, fees\n")
    assert "base.themes-2.txt" in run(*BASE, "--vectors", "none").stderr
    shown = run(*BASE, "--themes", "base.themes.txt").stdout
    assert "money: 8 texts, 66.7%, against 0.0% elsewhere\n    refund 4, fees 4\n" in shown


@pytest.mark.parametrize("name", ["q.csv", "q.xlsx", "q.parquet", "q.jsonl"])
def test_the_sheet_has_every_quote_with_its_row(run, name):
    rows = [
        ("text", "label", "id"),
        ("Hi.", "billing", "a"),
        ("A fee. =Fees!", "old", "b"),
        ("Fee", "spam", "c"),
    ]
    run.write_csv("d.csv", rows)
    run.write_csv("map.csv", [("old", "shipping"), ("spam", "")])
    run.write_csv("themes.csv", [("theme", "words"), ("money", "fee, tax")])
    run("digest", "base.keysift", "d.csv", "--themes", "themes.csv", "--label-map", "map.csv", "-o", name)
    written = run.rows("predict", "base.keysift", name, "--text", "quote")
    assert [(row["id"], int(row["row"]), row["theme"], row["counted_as"]) for row in written] == [
        ("b", 2, "money", "shipping")
    ] * 2
    assert written[0]["quote"] == "A fee."


def test_labels_are_split_predicted_or_left_unread(run):
    run.write_csv("d.csv", [("text", "label", "Day"), ("refund", "shipping|account", "2025-03-04")])
    Path("t.txt").write_text("refund\n")
    command = ("digest", "base.keysift", "d.csv", "--themes", "t.txt")
    found = run.json(*command, "--label-separator", "|", "--by", "day")
    assert {label["label"] for label in found["labels"]} == {"shipping", "account"}
    assert found["labels"][0]["themes"][0]["by"] == [{"group": "2025-03", "texts": 1, "of": 1, "rate": 1}]
    assert run.json(*command, "--no-labels")["labels"][0]["label"] == "billing"
    assert (
        run.json("digest", "base.keysift", "-", "--themes", "t.txt", stdin="refund\n")["texts_predicted"] == 1
    )


def test_a_column_of_dates_is_found_or_hinted_at(run):
    Path("t.txt").write_text("refund\n")
    command = ("digest", "base.keysift", "d.csv", "--themes", "t.txt")
    rows = [
        ("refund", 20 + day, f"2025-03-0{day} 09:30", f"2025-0{day}-15" * (day > 1)) for day in range(1, 10)
    ]
    run.write_csv("d.csv", [("text", "id", "Opened", "Closed"), *rows])
    shown = run(*command)
    assert shown.stdout.startswith("This covers 9 texts from 1 Mar 2025 to 9 Mar 2025")
    assert "Trends are by day, from the column Opened." in shown.stdout
    assert "To follow 'Closed', use --by" in shown.stderr
    assert run.json(*command, "--by", "id")["period"] == "day"
    assert run.json(*command, "--by", "closed")["period"] == "month"
    for heading, cell in [("Day", "03/04/2025"), ("order_date", "March 4, 2025")]:
        run.write_csv("d.csv", [("text", heading), ("refund", cell)])
        assert f"'{heading}' seems to hold dates" in run(*command).stderr


def test_refusals(run):
    Path("t.csv").write_text("theme,words\nmoney,fee\n")
    assert "no column 'shop'" in run.refusal(*BASE, "--by", "shop")
    assert "no column 'kind'" in run.refusal(*BASE, "--label", "kind")
    assert "Cannot read the themes" in run.refusal(*BASE, "--themes", "none.txt")
    assert "would replace the input" in run.refusal(*BASE, "--themes", "t.csv", "-o", "t.csv")
    assert "Cannot tell the format" in run.refusal(*BASE, "-o", "x.pdf")


def test_the_page_holds_no_other_column_and_nothing_that_is_ignored(run):
    rules = {"ignore_words": ["Zoë Quist"], "ignore_patterns": [r"\d{6}"], "strip": ["headers"]}
    keysift.train(BASE_TEXTS, BASE_LABELS, **rules).save("m.keysift")
    text = "From: zq@mail.example\nSubject: tax\n\nZoë Quist paid a fee on card 424242."
    run.write_csv("d.csv", [("text", "address", "shop", "day"), (text, "9 Elm Road", "Leeds", "2025-03-04")])
    Path("t.txt").write_text("fee\ntax\n")
    result = run("digest", "m.keysift", "d.csv", "--themes", "t.txt", "--by", "shop", "-o", "d.html")
    assert "come up under no label: 'tax'" in result.stderr
    page = Path("d.html").read_text("utf-8")
    assert re.findall("Elm Road|mail.example|Quist|424242", page) == []
    assert re.findall("<dd><bdi>(.*?)<", page) == ["2025-03-04", "Leeds"]
    assert len(re.findall("paid a <mark[^>]*>fee</mark> on card", page)) == 2  # the quote, and the text
    assert re.search(r'"text" dir="auto">\[…]\s*paid a <mark', page)


def test_users_text_stays_text(run, visit):
    text = "The fee </script\x1b[31m \"'&amp; {{ 7 * 7 }} <img src=x onerror=alert(1)> is high"
    run.write_csv("d.csv", [("text", "label", HOSTILE), (text, HOSTILE, HOSTILE), ("Hi", "billing", "")])
    run.write_csv("t.csv", [("label", "keyword"), (HOSTILE, "fee")])
    command = ("digest", "base.keysift", "d.csv", "--themes", "t.csv", "--by", HOSTILE)
    assert "\x1b" not in run(*command).stdout
    run(*command, "-o", "d.html")
    page = visit(Path("d.html"), viewport={"width": 360, "height": 700})
    page.click(".groups summary")
    for place in ("h3 bdi", "h4 bdi", ".groups summary bdi", "td bdi", "#cards .chip", "#cards dd"):
        assert page.locator(place).first.text_content() == HOSTILE
    for place in ("blockquote span", "#cards .text"):
        assert page.locator(place).first.text_content() == text
    assert (page.inner_text("mark"), page.inner_text("cite")) == ("fee", "row\xa01")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "base.keysift" in page.inner_text("h1 + p")


def test_quotes_takes_a_number_and_a_csv_style(run):
    Path("t.txt").write_text("money: refund\n")
    rows = [rf'"Refund the \"{item}\", please."' for item in ("lamp", "desk", "kettle", "rug")]
    Path("spark.csv").write_text("\n".join(["text,label", *(f"{row},billing" for row in rows)]) + "\n")
    command = ("digest", "base.keysift", "spark.csv", "--themes", "t.txt", "--quotes", "backslash")
    assert run(*command).stdout.count('Refund the "') == 3
    assert run(*command, "--quotes", "1").stdout.count('Refund the "') == 1
    assert run(*BASE, "--themes", "t.txt", "--quotes", "2").stdout.count("    row ") == 2

from pathlib import Path

MIXED = "Refund the invoice. It is a parcel."


def test_explain_shows_both_sides(run, base_model):
    command = "explain", "base.keysift", MIXED, "--why-not", "shipping"
    assert run.json(*command) == base_model.explain(MIXED, why_not="shipping", against=True).to_dict()
    assert "rather than shipping" in run(*command).stdout
    assert "--why-not names 'other'" in run.refusal(*command[:-1], "other")
    assert "one of the two" in run(*command, "--label", "billing", code=2).stderr


def test_predict_adds_columns_and_keeps_the_usual_ones(run, base_model):
    run.write_csv("new.csv", [("text",), (MIXED,)])
    command = "predict", "base.keysift", "new.csv", "--why-not", "shipping"
    (row,), (usual,) = run.rows(*command), run.rows(*command[:3])
    (wanted,) = base_model.explain([MIXED], why_not="shipping").to_rows()
    assert row == usual | {
        "rival": "shipping",
        "rival_probability": wanted["rival_probability"],
        "deciding_sentences": wanted["key_sentences"],
        "deciding_keywords": wanted["keywords"],
    }
    for name in ("out.csv", "out.csv", "out.xlsx", "out.html"):  # its own output may be replaced
        run(*command, "-o", name)
    assert dict(zip(*run.read_csv("out.csv"), strict=True))["deciding_sentences"] == "Refund the invoice."
    assert 'rather than <bdi class="rival">shipping' in Path("out.html").read_text("utf-8")


def test_predict_has_no_winner_among_several_labels(run, tagging_model):
    tagging_model.save("tags.keysift")
    assert "Use --label" in run.refusal(
        "predict", "tags.keysift", "base.csv", "--why-not", tagging_model.labels[0]
    )

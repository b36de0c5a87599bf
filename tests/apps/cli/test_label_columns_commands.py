from support import BASE_LABELS, BASE_TEXTS

NAMES = sorted(set(BASE_LABELS))


def test_a_model_remembers_its_column_for_each_label(run):
    rows = [
        [text, *(int(label == name) for name in NAMES)]
        for text, label in zip(BASE_TEXTS, BASE_LABELS, strict=True)
    ]
    run.write_csv("wide.csv", [["text", *NAMES], *rows])
    trained = run.json("train", "wide.csv", *(f"--label={name}" for name in NAMES), "-o", "m.keysift")
    assert trained["source"]["label"] == NAMES
    assert run.json("evaluate", "m.keysift", "wide.csv") == run.json("evaluate", "m.keysift", "base.csv")

    run.write_csv("new.csv", [["text"], ["Where did my parcel go?"]])
    run("suggest", "m.keysift", "new.csv", "-o", "sheet.csv")
    header, row = run.read_csv("sheet.csv")
    assert header[-3:] == NAMES
    run.write_csv("sheet.csv", [header, [*row[:-1], "x"]])
    assert "sheet.csv" in run.refusal("suggest", "m.keysift", "new.csv", "-o", "sheet.csv")
    again = run.json("train", "wide.csv", "sheet.csv", "--like", "m.keysift", "-o", "n.keysift")
    assert again["rows"] == trained["rows"] + 1

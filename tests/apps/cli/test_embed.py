from support import topic_texts


def test_train_set_the_effort_and_predict(run, tiny_encoder):
    texts, labels = topic_texts(3, 30)
    run.write_csv("rows.csv", [("text", "label"), *zip(texts, labels, strict=True)])
    train = ("train", "rows.csv", "-o", "all.keysift", "--method", "embed", "--vectors")
    assert "needs a sentence encoder" in run.refusal(*train, "none")
    assert "<- chosen" in run(*train, tiny_encoder).stdout
    run("effort", "all.keysift", "0", "-o", "none.keysift")
    for model, tier in [("all.keysift", "encoder"), ("none.keysift", "sift")]:
        rows = run.rows("predict", model, "rows.csv")
        assert {(row["tier"], bool(row["read_sentences"])) for row in rows} == {(tier, tier == "encoder")}

import polars as pl
import pytest
from support import topic_texts


@pytest.mark.slow
def test_embed_is_not_told_to_go_without_its_encoder(run, tiny_encoder, tmp_path):
    texts, labels = topic_texts(3, 40)
    pl.DataFrame({"text": texts, "label": labels[:30] + [None] * 90}).write_csv(tmp_path / "rows.csv")
    options = "--method", "embed", "--vectors", tiny_encoder, "-o", tmp_path / "model.keysift"
    printed = run("train", tmp_path / "rows.csv", *options).stdout
    assert "were guessed with" in printed
    assert "--vectors none" not in printed

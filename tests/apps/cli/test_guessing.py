import random

from support import topic_texts


def test_train_says_when_its_model_only_guesses(run):
    texts, labels = topic_texts(4, 60)
    for given, is_guessing in ((labels, False), (random.Random(0).sample(labels, len(labels)), True)):
        run.write_csv("a.csv", [("text", "label"), *zip(texts, given, strict=True)])
        result = run("train", "a.csv", "-o", "m.keysift")
        for said in (result.stdout, result.stderr):
            assert ("not clearly better than guessing" in said) == is_guessing

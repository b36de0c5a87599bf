import random

import numpy as np
import pytest
import safetensors.numpy
from support import BASE_LABELS, BASE_TEXTS, file_bytes, run_python, topic_texts

import keysift
from keysift.files import model_file


@pytest.fixture
def path(base_model, tmp_path):
    base_model.save(tmp_path / "model.keysift")
    return tmp_path / "model.keysift"


def test_it_is_one_safetensors_file(path):
    assert safetensors.numpy.load_file(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["missing", "."])
def test_a_path_without_a_file(tmp_path, name):
    with pytest.raises(keysift.KeysiftError, match="Check the path"):
        keysift.load(tmp_path / name)


def test_saving_where_it_cannot_leaves_nothing(base_model, tmp_path):
    with pytest.raises(keysift.KeysiftError, match="missing"):
        base_model.save(tmp_path / "missing" / "model")
    assert list(tmp_path.iterdir()) == []


def test_any_cut_or_changed_byte_is_noticed(path):
    content, chance = path.read_bytes(), random.Random(0)
    damaged = [b"", b"text,label\n", content + b"x", safetensors.numpy.save({"a": np.zeros(1)})]
    for place in [0, 7, len(content) - 1, *chance.sample(range(len(content)), 150)]:
        damaged += [content[:place], content[:place] + bytes([content[place] ^ 0x41]) + content[place + 1 :]]
    for version in damaged:
        path.write_bytes(version)
        with pytest.raises(keysift.KeysiftError, match=r"model\.keysift"):
            keysift.load(path)


def test_a_later_format_asks_for_an_upgrade(path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("keysift.training.pipeline.FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        keysift.train(BASE_TEXTS, BASE_LABELS).save(path)
    with pytest.raises(keysift.KeysiftError, match="Upgrade"):
        keysift.load(path)


def test_another_scanner_is_refused(path):
    sections = model_file.read_sections(path)
    sections["model"].values["scanner_version"] += 1
    path.write_bytes(model_file.to_bytes(sections))
    with pytest.raises(keysift.KeysiftError, match="scanner"):
        keysift.load(path)


def changed_arrays(array):
    yield from (array[:0], array[:-1], array[::-1], array[None], array.astype(np.int8), np.zeros_like(array))
    extremes = (np.nan, np.inf, -1) if array.dtype.kind == "f" else (np.iinfo(array.dtype).max, 1)
    yield from (np.full_like(array, extreme) for extreme in extremes)


def changed_values(_):
    return None, "text", -1, [], {}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("part", "changes"), [("arrays", changed_arrays), ("values", changed_values)])
@pytest.mark.parametrize("trained", ["base_model", "tagging_model"])
def test_a_tampered_file_with_a_right_checksum_is_refused_or_harmless(
    request, trained, part, changes, tmp_path
):
    """Kernels check their bounds in tests, so a stray index would raise IndexError here."""
    path, texts = tmp_path / "model", [*BASE_TEXTS[::6], *topic_texts(4, 1)[0], "", "unknown words"]
    path.write_bytes(file_bytes(request.getfixturevalue(trained), tmp_path))
    sections, harmful, refused = model_file.read_sections(path), [], 0
    for section in sections.values():
        entries = getattr(section, part)
        for name, original in list(entries.items()):
            for number, entries[name] in enumerate(changes(original)):
                path.write_bytes(model_file.to_bytes(sections))
                try:
                    model = keysift.load(path)
                except keysift.KeysiftError:
                    refused += 1
                    continue
                repr(model), model.explain(texts).to_polars()
                if not np.isfinite(model.predict_proba(texts)).all():
                    harmful.append((name, number))
            entries[name] = original
    assert refused
    assert harmful == []


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_threads_that_blas_may_use(tmp_path):
    code = "import sys, keysift, support; keysift.train(*support.sample_reviews()).save(sys.argv[1])"
    for threads in "12":
        run_python(code, tmp_path / threads, OPENBLAS_NUM_THREADS=threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()

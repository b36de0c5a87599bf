"""A changed model with a right checksum is refused on load, or works in every way."""

import copy
import json
import random

import numpy as np
import pytest
import safetensors.numpy
from support import BASE_TEXTS, FROZEN_MODELS

import keysift
from keysift.apps.cli.terminal.model_summary import print_model, print_settings
from keysift.files import model_file

MODELS = sorted(FROZEN_MODELS.glob("*.keysift"))
TRIALS = 60
GONE = object()
VALUES = [
    GONE,
    None,
    True,
    "text",
    "nan",
    -1,
    0,
    7,
    0.5,
    1e-320,
    1e308,
    10**400,
    np.nan,
    np.inf,
    [],
    [[]],
    {},
]
FLOATS = [np.nan, np.inf, -np.inf, 1e308, -3e38, 1e20, 1e9, -1e9, 6e4, 1e-30, 1e-320, 0, -1]


def save(path, values, arrays):
    header = {"format_version": 1, "sections": values, "checksum": model_file._checksum(values, arrays)}
    path.write_bytes(safetensors.numpy.save(arrays, {"keysift": json.dumps(header)}))


def parts_of(path):
    sections = model_file.read_sections(path)
    arrays = {f"{part}.{name}": array for part, own in sections.items() for name, array in own.arrays.items()}
    return {part: section.values for part, section in sections.items()}, arrays


def places_in(value, path=()):
    """Of a list only the ends, or the scores of the labels would be nearly all that is changed."""
    keys = (
        value if isinstance(value, dict) else {0, len(value) - 1} if isinstance(value, list) and value else ()
    )
    for key in sorted(keys):
        yield (*path, key)
        yield from places_in(value[key], (*path, key))


def with_value(values, place, new):
    changed = holder = copy.deepcopy(values)
    for key in place[:-1]:
        holder = holder[key]
    if new is GONE:
        del holder[place[-1]]
    else:
        holder[place[-1]] = new
    return changed


def with_number(array, chance):
    changed = array.copy()
    number = chance.choice(FLOATS if array.dtype.kind == "f" else [0, 1, np.iinfo(array.dtype).max])
    where = chance.choice([slice(None), chance.randrange(array.size)])
    with np.errstate(over="ignore"):
        changed.reshape(-1)[where] = np.array(number).astype(array.dtype)
    return changed, (where, number)


def use(model, texts):
    probabilities = model.predict_proba(texts, threads=1)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    json.dumps([model.info(), model.explain(texts[:2], threads=1).to_polars().to_dicts()], allow_nan=False)
    repr(model), repr(model.validation), print_settings(model), print_model(model, 3)
    for point in model.info().get("efforts", [])[-1:]:
        assert np.isfinite(model.with_effort(point["effort"]).predict_proba(texts)).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::keysift.KeysiftWarning")
@pytest.mark.parametrize("frozen", MODELS, ids=lambda path: path.stem)
def test_a_changed_model_is_refused_or_works(frozen, tmp_path):
    chance, path, (values, arrays) = random.Random(frozen.stem), tmp_path / "model", parts_of(frozen)
    cases = json.loads(frozen.with_suffix(".json").read_text("utf-8"))["cases"]
    texts = ["", cases[0]["text"], f"{BASE_TEXTS[0]} It is so. " * 10]
    places, names = list(places_in(values)), sorted(name for name in arrays if arrays[name].size)
    refused, faults = 0, []
    for _ in range(TRIALS):
        if chance.random() < 0.6:
            change = chance.choice(places), chance.choice(VALUES)
            save(path, with_value(values, *change), arrays)
        else:
            array, how = with_number(arrays[name := chance.choice(names)], chance)
            change = name, how
            save(path, values, arrays | {name: array})
        try:
            try:
                model = keysift.load(path)
            except keysift.KeysiftError:
                refused += 1
            else:
                use(model, texts)
        except Exception as error:
            faults.append(f"{str(change)[:120]}: {error!r:.150}")
    assert not faults, "\n".join(faults)
    assert 0 < refused < TRIALS

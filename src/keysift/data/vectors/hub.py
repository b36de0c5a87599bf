"""All access to the Hugging Face hub. A folder, or a model in the cache, needs no network."""

from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from keysift.errors import KeysiftError, warn

# The models that keysift uses by default or recommends, so that a change on the hub changes no result.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
}
MEGABYTES = dict(zip(REVISIONS, (90, 470, 440), strict=True))
PATIENCE = 4  # seconds
_OUTAGES = (502, 503, 504)
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "merges.txt", "spm.model", "sentencepiece.bpe.model")
_announced: set[str] = set()


class HubUnreachableError(KeysiftError):
    """A model is not on this machine, and cannot be fetched now."""


def _unreachable(source: str, fault: str) -> HubUnreachableError:
    from huggingface_hub import constants

    return HubUnreachableError(
        f"{source!r} is not on this machine, and the Hugging Face hub at {constants.ENDPOINT} is out of "
        f"reach ({fault}). Check the network, or give the folder of a copy of the model."
    )


def _require_hub(source: str) -> None:
    """Ask once. The hub's client would retry aloud for half a minute, or wait far longer."""
    from huggingface_hub import constants, get_session  # slow to import

    session, answer = get_session(), Future[str | None]()

    def ask() -> None:
        try:
            status = session.head(constants.ENDPOINT, timeout=2 * PATIENCE).status_code
            answer.set_result(f"status {status}" if status in _OUTAGES else None)
        except Exception as error:  # the type depends on the client's version
            answer.set_result(str(error) or type(error).__name__)

    # On a thread, since a request's timeout leaves out the name lookup, and starts anew for each address.
    Thread(target=ask, daemon=True).start()
    try:
        fault = answer.result(PATIENCE)
    except TimeoutError:
        fault = f"no answer in {PATIENCE} seconds"
    if fault:
        raise _unreachable(source, fault)


def _look_up(source: str, name: str) -> object:
    """The file's path in the cache, None if it was never asked for, or a mark that the model lacks it."""
    from huggingface_hub import try_to_load_from_cache

    return try_to_load_from_cache(source, name, revision=REVISIONS.get(source))


def _announce(source: str) -> None:
    """Say once that a model's weights are about to be fetched."""
    if source not in _announced and not any(isinstance(_look_up(source, name), str) for name in _WEIGHTS):
        _announced.add(source)
        size = f" ({MEGABYTES[source]} MB)" if source in MEGABYTES else ""
        warn(f"Fetching {source}{size} from Hugging Face. It is kept for the next time.")


def model_file(source: str, name: str) -> str:
    """The path of a file of a model, which is fetched if it is not at hand."""
    if Path(source).is_dir():
        return str(Path(source, name))
    if isinstance(cached := _look_up(source, name), str):
        return cached
    from huggingface_hub import hf_hub_download

    _require_hub(source)
    _announce(source)
    try:
        return hf_hub_download(source, name, revision=REVISIONS.get(source))
    except Exception as error:  # the type depends on the client's version
        if source not in REVISIONS:  # the name may be wrong
            raise
        # A pinned file exists, so a proxy refused it or the line broke.
        raise _unreachable(source, str(error).strip().partition("\n")[0] or type(error).__name__) from None


def located(source: str) -> tuple[str, str | None]:
    """The name and revision for transformers. It asks the hub even about a cached model, but not a folder."""
    if Path(source).is_dir():
        return source, None
    config = _look_up(source, "config.json")
    has_parts = all(
        any(isinstance(_look_up(source, name), str) for name in names) for names in (_WEIGHTS, _VOCABULARIES)
    )
    if isinstance(config, str) and has_parts and _look_up(source, "tokenizer_config.json") is not None:
        return str(Path(config).parent), None
    _require_hub(source)
    _announce(source)
    return source, REVISIONS.get(source)

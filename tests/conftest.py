import os
import re
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from keysift import KeysiftError  # this imports no numba

# Kernels check no bounds unless asked.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
OWN_CACHE = None if "NUMBA_CACHE_DIR" in os.environ else tempfile.mkdtemp(prefix="keysift-tests-")
if OWN_CACHE:
    os.environ["NUMBA_CACHE_DIR"] = OWN_CACHE

SLOW_FIXTURES = {"browser", "tiny_encoder"}
# Each window would start a spare process and the address bar's pages, which double its cost.
# The list replaces Playwright's own, so its second line repeats what matters of that.
UNWANTED_FEATURES = (
    "SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "PaintHolding,HttpsUpgrades,MediaRouter,OptimizationHints,Translate"
)
SLOW_FILE = re.compile(r"^pytestmark = (\[\s*)?pytest\.mark\.slow\b", re.MULTILINE)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_configure(config):
    if config.getoption("quick"):
        # A test that needs a download and lacks the mark then fails, even where the model is cached.
        os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": os.devnull}


def pytest_ignore_collect(collection_path, config):
    """A file that is slow as a whole is not even imported: the libraries that it needs may be absent."""
    if config.getoption("quick") and collection_path.match("test_*.py"):
        return bool(SLOW_FILE.search(collection_path.read_text("utf-8"))) or None
    return None


def pytest_collection_modifyitems(config, items):
    def is_slow(item):
        return item.get_closest_marker("slow") or SLOW_FIXTURES.intersection(item.fixturenames)

    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
        items[:] = [item for item in items if not is_slow(item)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Of a test that runs on every method, a quick run keeps the cases that need no PyTorch."""
    try:
        return (yield)
    except KeysiftError as error:
        if item.config.getoption("quick") and "keysift[nets]" in str(error):
            pytest.skip("needs PyTorch")
        raise


def pytest_unconfigure():
    if OWN_CACHE:
        shutil.rmtree(OWN_CACHE, ignore_errors=True)


@pytest.fixture(scope="session")
def base_model():
    from support import BASE_LABELS, BASE_TEXTS

    import keysift

    return keysift.train(BASE_TEXTS, BASE_LABELS)


@pytest.fixture(scope="session")
def review_model():
    from support import sample_reviews

    import keysift

    return keysift.train(*sample_reviews())


@pytest.fixture(scope="session")
def tagging_model():
    from support import topic_texts

    import keysift

    return keysift.train(*topic_texts(4, 40, multilabel=True))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, pytestconfig):
    """The folder of an untrained one-layer BERT, with a tokenizer for the tests' words."""
    if pytestconfig.getoption("quick"):  # it was asked for by `getfixturevalue`
        pytest.skip("needs PyTorch")
    import torch
    from support import BASE_TEXTS, FILLER
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    splitter, folder = pre_tokenizers.BertPreTokenizer(), tmp_path_factory.mktemp("encoder")
    words = {word for text in BASE_TEXTS for word, _ in splitter.pre_tokenize_str(text.lower())}
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *sorted(words | {*FILLER, *"abc"}),
        *(f"##{c}" for c in "0123x"),
    ]
    tokenizer = Tokenizer(models.WordPiece({piece: id for id, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), splitter
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]", pad_token="[PAD]").save_pretrained(
        folder
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=64, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("the pages are tested in Chromium, which is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program, args=["--disable-gpu", f"--disable-features={UNWANTED_FEATURES}"]
        )


@pytest.fixture
def visit(browser):
    """Opens a file with the network off, or an address. A script error, dialog or stray request fails."""
    contexts, faults = [], []

    def open_page(where, **options):
        is_file = not isinstance(where, str)
        address = where.resolve().as_uri() if is_file else where
        contexts.append(browser.new_context(offline=is_file, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        own = (address.partition("?")[0], "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def check_accessibility():
    """Runs axe-core on a page as it stands, light and dark."""
    from support import PROJECT

    axe = PROJECT / "node_modules" / "axe-core" / "axe.min.js"
    if not axe.exists():
        pytest.skip("`make scripts` installs axe-core")

    def check(page):
        if page.evaluate("typeof axe") == "undefined":
            page.evaluate(axe.read_text("utf-8"))
        only_colours = {
            "runOnly": ["color-contrast", "link-in-text-block"]
        }  # all that the dark scheme changes
        for scheme, rules in (("dark", only_colours), ("light", {})):
            page.emulate_media(color_scheme=scheme)
            options = {"resultTypes": ["violations"], **rules}
            faults = page.evaluate("options => axe.run(options).then(found => found.violations)", options)
            assert not [(fault["id"], node["html"]) for fault in faults for node in fault["nodes"]], scheme

    return check

"""An LLM as the labeller, against a stand-in on loopback.

To test a real server too, set KEYSIFT_TEST_LLM_URL, and KEYSIFT_TEST_LLM_MODEL if it needs a name.
"""

import logging
import os
import re
import shlex
import signal
import socket
import threading
import time
import traceback
from collections import Counter
from contextlib import ExitStack

import polars as pl
import pytest
from docstrings import run_example
from support import PROJECT, sample_reviews
from typer.testing import CliRunner

import keysift
from benchmarks.labelling.stand_in import ChatReply, chat_server, completion
from keysift import KeysiftError, KeysiftWarning, Project
from keysift.apps.cli import app
from keysift.files.keyword_file import read_descriptions, read_keywords

TEXTS, LABELS = sample_reviews()
TRUTH = {" ".join(text.split()): label for text, label in zip(TEXTS, LABELS, strict=True)}
KEYWORDS = {"billing": ["charged"], "delivery": ["parcel"], "defect": ["broken"], "praise": ["great"]}
KEY = "sk-0wnKeyQ7x91Zr4Tb"
BILLING = '{"label": "billing", "quote": ""}'
GUIDE = (PROJECT / "docs" / "guides" / "replacing.md").read_text("utf-8")
AT_ONCE = (("Retry-After", "0"),)


def truthful(request):
    return completion(
        {"label": TRUTH.get(" ".join(request.text.split()), "billing"), "quote": request.text[:20]}
    )


def refusal(status, message=""):
    return ChatReply(status, {"error": {"message": message}}, AT_ONCE)


@pytest.fixture
def serve(monkeypatch):
    """Starts a stand-in, and gives its URL and the requests that it gets."""
    monkeypatch.setenv("KEYSIFT_LLM_KEY", KEY)
    with ExitStack() as stack:

        def start(answer=truthful):
            requests = []
            url = stack.enter_context(
                chat_server(lambda request: requests.append(request) or answer(request))
            )
            return url, requests

        yield start


def label(url, budget, texts=TEXTS, model="m", llm=None, **options):
    ask = keysift.llm(model, url, **(llm or {}))
    return keysift.label(texts, ask, KEYWORDS, budget, vectors="none", threads=1, **options)


def reopened(path):
    with Project.open(path, TEXTS) as project:
        return project


def test_the_example_in_the_docstring(serve):
    url, requests = serve()
    run_example(re.sub(r'http://[^"]+', url, keysift.llm.__doc__), {"texts": TEXTS})
    assert len(requests) == 21


def test_its_answers_give_agreement_and_a_rerun_pays_for_nothing_twice(serve, tmp_path, capsys):
    url, requests = serve()
    label(url, 20, project=tmp_path / "p")
    assert re.search(rf"{url.removesuffix('/v1')}, .* 20 calls and [\d,]+ tokens", capsys.readouterr().err)
    label(url, 20, project=tmp_path / "p")
    project = label(url, 40, project=tmp_path / "p")
    assert len({request.text for request in requests}) == len(requests) == 40
    assert (project.llm_usage.input_tokens, project.llm_usage.output_tokens) == (4000, 400)
    answered = project.to_polars().with_columns(truth=pl.Series(LABELS)).filter(labelled_by="llm")
    assert len(answered) == 40
    assert answered["label"].equals(answered["truth"])
    assert project.accuracy is None
    assert project.agreement.low < project.agreement.high
    assert "agreement with the LLM" in project.to_html()
    assert "model accuracy" not in project.to_html()
    schema = requests[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["label"]["enum"] == list(KEYWORDS)


@pytest.mark.parametrize("key", [KEY, ""])
def test_nothing_of_the_clients_own_environment_is_sent(serve, monkeypatch, caplog, key):
    (url, requests), (elsewhere, strays) = serve(), serve()
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Token: foreign\nAuthorization: Bearer foreign\nHost: foreign"
    )
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, elsewhere)
    monkeypatch.setenv("KEYSIFT_LLM_KEY", key)
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "openai")
    ask = keysift.llm("m", url, list(KEYWORDS))
    assert ask(["I was charged twice.", ""]) == [("billing", "I was charged twice"), None]
    assert requests[0].headers["authorization"] == f"Bearer {key or 'none'}"
    assert "foreign" not in str(requests)
    assert not strays
    assert KEY not in caplog.text + repr(ask)


@pytest.mark.parametrize(
    "url",
    ["http://me:hunter2@localhost/v1", "http://localhost/v1?key=hunter2", "hunter2", "http://me:hunter2/"],
)
def test_a_secret_in_the_address_is_refused_and_not_shown(url):
    with pytest.raises(KeysiftError, match="address") as caught:
        keysift.llm("m", url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("reply", "words", "most_calls"),
    [
        (refusal(401, f"Wrong key {KEY}"), "refused the key", 1),
        (refusal(404, f"No model for {KEY[:10]}***"), "has no model", 1),
        (refusal(429, "insufficient_quota"), "no credit", 1),
        (ChatReply(200, "<html>Welcome</html>"), "not as a chat API", 1),
        (refusal(500, f"Bearer {KEY} broke it"), "8 calls in a row.*broke it", 8),
        (refusal(400, "No."), "in a row", 10),
        (completion("I like turtles."), "in a row.*invalid JSON", 11),
    ],
)
def test_a_hopeless_server_stops_the_run_and_leaves_no_trace(serve, tmp_path, reply, words, most_calls):
    url, requests = serve(lambda _: reply)
    with pytest.raises(KeysiftError, match=words) as caught:
        label(url, 100, project=tmp_path / "p")
    assert len(requests) <= most_calls
    assert KEY[:10] not in "".join(traceback.format_exception(caught.value))
    assert KEY[:10].encode() not in (tmp_path / "p").read_bytes()
    assert reopened(tmp_path / "p").asked("llm") == 0


def test_a_redirect_is_not_followed(serve):
    elsewhere, strays = serve()
    url, _ = serve(lambda _: ChatReply(307, "", (("Location", f"{elsewhere}/chat/completions"),)))
    with pytest.raises(KeysiftError, match="redirects"):
        label(url, 10)
    assert not strays


def test_an_address_where_nothing_listens():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(KeysiftError, match="Cannot reach"):
            keysift.llm("m", f"http://127.0.0.1:{unused.getsockname()[1]}/v1", ["a", "b"])(["text"])


@pytest.mark.parametrize(
    "content",
    [
        f"```json\n{BILLING}\n```",
        f'<think>Perhaps {{"label": "praise"}}?</think>\n{BILLING}',
        f'{{"label": "praise"}} is my first idea.</think>{BILLING}',
        'Sure {thing}: {"label": " Billing", "quote": "not in the text"} Anything else?',
    ],
)
def test_an_answer_is_found_among_thoughts_and_fences(serve, content):
    url, _ = serve(lambda _: completion(content))
    assert keysift.llm("m", url, list(KEYWORDS))(["Charged twice \ud83d"]) == [("billing", None)]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (completion('{"label": "billing", "quote": "and so', "length"), "cut off"),
        (completion(None, refusal="I cannot."), "refused"),
        (refusal(400, "content_filter"), "refused"),
        (refusal(400, "This exceeds the context size"), "too long"),
        (completion('{"label": billing'), "invalid JSON"),
        (completion(f"<think>{BILLING}"), "invalid JSON"),
        (completion(f'{BILLING} or {{"label": "praise"}}'), "invalid JSON"),
        (completion({"label": "bill"}), "label outside the list"),
        (completion({"label": ["billing", "praise"]}), "label outside the list"),
    ],
)
def test_a_bad_reply_is_counted_and_is_no_label(serve, reply, kind):
    url, _ = serve(lambda request: reply if request.text == TEXTS[0] else truthful(request))
    project = label(url, 20, TEXTS[:8])
    assert list(project.llm_usage.failures) == [kind]
    assert project.to_polars()["labelled_by"].to_list() == ["model"] + ["llm"] * 7


def test_another_model_is_asked_what_one_could_not_answer(serve, tmp_path):
    def answer(request):
        is_beyond_it = (request.text, request.body["model"]) == (TEXTS[0], "small")
        return completion("Hm.") if is_beyond_it else truthful(request)

    url, _ = serve(answer)
    for model, answered in (("small", 7), ("small", 7), ("large", 8)):
        project = label(url, 20, TEXTS[:8], model, project=tmp_path / "p")
        assert (project.answered, project.llm_usage.failures) == (answered, {"invalid JSON": 2})


def test_refused_settings_are_dropped_and_a_reasoning_model_gets_room(serve):
    def answer(request):
        for name in ("max_tokens", "temperature", "response_format"):
            if name in request.body:
                return refusal(400, f"Unsupported parameter: '{name}'")
        return completion("", "length") if request.body["max_completion_tokens"] < 1000 else truthful(request)

    url, requests = serve(answer)
    project = label(url, 15)
    assert (len(requests), project.answered) == (15, 10)
    assert project.llm_usage.failures["no support for json_schema"] == 1


def test_retries_count_against_the_budget_and_calls_run_side_by_side_up_to_the_limit(serve):
    tries, under_way, most = Counter(), [], []

    def answer(request):
        tries[request.text] += 1
        under_way.append(1)
        most.append(len(under_way))
        time.sleep(0.02)
        under_way.pop()
        return refusal(429) if tries[request.text] == 1 else truthful(request)

    url, requests = serve(answer)
    project = label(url, 25, llm={"parallel": 3})
    assert len(requests) == project.answered + project.llm_usage.failures["rate limit"] == 25
    assert max(most) == 3


def test_a_time_out_is_tried_again(serve):
    url, requests = serve(lambda request: time.sleep(1.5 * (len(requests) == 1)) or truthful(request))
    project = label(url, 3, llm={"timeout": 0.7})
    assert (project.answered, project.llm_usage.failures) == (2, {"time-out": 1})


@pytest.mark.parametrize("status", [503, 429, 403])
def test_a_text_that_always_fails_is_skipped_and_the_random_sample_goes_on(serve, tmp_path, status):
    failing = TEXTS[label(serve()[0], 0).next_texts(4)[3]]  # the first random one
    url, requests = serve(lambda request: refusal(status) if request.text == failing else truthful(request))
    found = label(url, 40, project=tmp_path / "p").status()
    assert (found.answered, found.skipped) == (34, 1)
    assert found.random_answers >= 5  # its second round took the turn of another
    label(url, 50, project=tmp_path / "p")
    assert sum(request.text == failing for request in requests) == 6


def test_a_text_that_failed_for_a_while_is_asked_in_the_next_run(serve, tmp_path):
    failing = label(serve()[0], 0).next_texts(4)[3]
    url, _ = serve(lambda request: refusal(503) if request.text == TEXTS[failing] else truthful(request))
    with pytest.warns(KeysiftWarning, match="failed on 1 text"):
        assert label(url, 13, project=tmp_path / "p").status().skipped == 0
    project = label(serve()[0], 30, project=tmp_path / "p")
    assert project.answers_to(failing)["llm"].labels == (LABELS[failing],)


@pytest.mark.parametrize("error", [KeyboardInterrupt, KeysiftError])
def test_answers_that_are_under_way_outlive_an_interruption(serve, tmp_path, error):
    together = threading.Barrier(4, timeout=20)

    def answer(request):
        if request is not requests[0]:
            if together.wait() == 0:
                if error is KeysiftError:
                    return refusal(401)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.4)
        return truthful(request)

    url, requests = serve(answer)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(error):
            label(url, 100, project=tmp_path / "p")
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(requests) == 5
    assert reopened(tmp_path / "p").answered == (5 if error is KeyboardInterrupt else 4)


def test_ignored_text_is_never_sent_and_quotes_fit_the_whole_text(serve):
    texts = [f"Zoë Müller, ÄÖ-{row}77: {text}\n> an older mail" for row, text in enumerate(TEXTS)]
    hidden = {"ignore_words": ["zoë müller", "parcel"], "ignore_patterns": [r"ÄÖ-\d+"], "strip": ["quotes"]}
    url, requests = serve(
        lambda request: completion({"label": "billing", "name": "A", "quote": request.text[-30:]})
    )
    project = label(url, 10, texts, **hidden)
    for answer in project.answers().answers:
        text = project.text(answer.text)
        assert text.rindex("\n>") - answer.quotes[-1][1] in range(12)
    with pytest.warns(KeysiftWarning, match="named by their words"):
        topics = keysift.discover(texts, 4, "none", llm=keysift.llm("m", url), threads=1, **hidden)
    assert "A" in topics.keywords
    assert "A" in topics.labels
    assert len(requests) == 14
    assert not re.search(r"Zoë|Müller|ÄÖ|\bparcel\b|older mail", str(requests), re.IGNORECASE)


def test_a_long_text_is_cut_to_its_opening_and_key_sentences(serve):
    url, requests = serve()
    label(url, 9, [*TEXTS[:8], "Hello. " + "It was on a Tuesday. " * 500 + "I was charged twice for it."])
    sent = next(request.text for request in requests if request.text.startswith("Hello. It"))
    assert len(sent) <= 6000
    assert "I was charged twice" in sent


def test_several_labels(serve):
    url, _ = serve(
        lambda request: completion({"label": ["defect", "billing"] if "a" in request.text[:3] else []})
    )
    sheet = label(url, 20, llm={"several": True}).to_polars().filter(labelled_by="llm")
    assert sheet["label"].to_list() == [["billing", "defect"] * ("a" in text[:3]) for text in sheet["text"]]


@pytest.mark.slow
def test_a_search(serve):
    def answer(request):
        rest, sought = request.body["response_format"]["json_schema"]["schema"]["properties"]["label"]["enum"]
        return completion({"label": sought if TRUTH[" ".join(request.text.split())] == sought else rest})

    status = label(serve(answer)[0], None, find="billing").status()
    assert status.search_stop.is_safe
    assert status.found >= 0.95 * LABELS.count("billing")


@pytest.mark.slow
def test_it_stops_when_answers_no_longer_help_unless_more_agreement_is_wanted(serve, tmp_path):
    texts = [f"Order w{row} was {'charged' if row % 2 else 'broken'} today" for row in range(1500)]
    url, requests = serve(
        lambda request: completion({"label": "billing" if "charged" in request.text else "defect"})
    )
    label(url, 1000, texts, project=tmp_path / "p")
    assert (calls := len(requests)) < 600
    label(url, 1000, texts, project=tmp_path / "p", agreement=0.9)
    assert len(requests) == calls


@pytest.mark.slow
def test_a_wanted_agreement_is_reached_or_a_warning_given(serve):
    url, _ = serve()
    with pytest.warns(KeysiftWarning, match="cannot yet be expected to agree"):
        label(url, 30, agreement=0.99)
    project = label(url, None, agreement=0.99)
    assert (project.to_polars()["label"] == pl.Series(LABELS)).mean() >= 0.97


def test_accuracy_comes_only_from_checks_in_the_random_order(serve):
    project = label(serve(lambda _: completion(BILLING))[0], 80)
    unchecked = project.status().llm_check.unchecked
    for number in (*unchecked[:8], *unchecked[10:]):
        project.answer(number, LABELS[number])
    check = project.status().llm_check
    assert (check.checked, check.unchecked) == (8, unchecked[8:10])
    assert check.llm_accuracy.estimate == [LABELS[number] for number in unchecked[:8]].count("billing") / 8
    assert project.accuracy == check.model_accuracy is not None
    assert "LLM accuracy" in project.to_html()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("k.txt", "# billing = Money, or: fees\nbilling: refund\n# x = y\n# praise: old\npraise: great\n"),
        ("k.csv", 'label,keyword,description\nbilling,refund,"Money, or: fees"\npraise,great,\n'),
    ],
)
def test_a_keywords_file_may_describe_its_labels(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_keywords(tmp_path / name) == {"billing": ["refund"], "praise": ["great"]}
    assert read_descriptions(tmp_path / name) == {"billing": "Money, or: fees"}


def test_the_manuals_commands(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def answer(request):
        is_naming = request.text.startswith("Words:")
        return completion({"name": f"Kind {len(request.text)}"}) if is_naming else truthful(request)

    url, requests = serve(answer)
    pl.DataFrame({"text": TEXTS[::4]}).write_excel("feedback.xlsx")  # fewer than the budget

    def run(command, *more):
        line = re.search(f"^keysift ({command} .*--llm .*)", GUIDE, re.MULTILINE)[1]
        arguments = shlex.split(re.sub(r"http://\S+", url, line))
        return CliRunner().invoke(app, [*arguments, "--vectors", "none", *more], catch_exceptions=False)

    assert "Kind" in run("discover").stdout
    lines = [f"{name}: {words[0]}" for name, words in KEYWORDS.items()]
    (tmp_path / "topics.txt").write_text("\n".join([*lines, "# billing = All about money"]))
    requests.clear()
    (tmp_path / "labelled.xlsx").mkdir()
    assert (run("label").exit_code, requests) == (1, [])
    (tmp_path / "labelled.xlsx").rmdir()
    result = run("label")
    assert "agreement with the LLM" in result.stdout
    assert "accuracy" not in result.stdout.lower()
    assert "All about money" in requests[0].body["messages"][0]["content"]
    assert pl.read_excel("labelled.xlsx")["label"].to_list() == LABELS[::4]
    assert "Made 0 calls" in run("label").stdout
    assert "hunter2" not in run("label", "--llm-url", "http://me:hunter2@localhost").output


@pytest.mark.slow
def test_the_manual_sends_only_the_unsure_texts_on(serve, review_model):
    url, requests = serve()
    code = re.search(r"^```python\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)[1]
    off_topic = "Can I book a table for six on Sunday?"
    names = {"keysift": keysift, "model": review_model, "new_texts": [TEXTS[0], off_topic]}
    exec(re.sub(r'http://[^"]+', url, code), names)
    assert [request.text for request in requests] == [off_topic]
    assert names["answers"] == [("billing", off_topic[:20].strip())]


@pytest.mark.skipif("KEYSIFT_TEST_LLM_URL" not in os.environ, reason="KEYSIFT_TEST_LLM_URL names no server")
def test_a_real_server():
    url, model = os.environ["KEYSIFT_TEST_LLM_URL"], os.environ.get("KEYSIFT_TEST_LLM_MODEL", "default")
    project = label(url, 5, model=model, llm={"parallel": 2})
    assert project.answered >= 2
    assert project.llm_usage.replies <= 5 < project.llm_usage.input_tokens
    assert set(project.to_polars()["label"]) <= set(KEYWORDS)

"""Ask about many texts side by side, with retries and within a budget."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Mapping
from threading import Event, Lock, Thread
from typing import Any

from keysift.workflows.llm.chat import Chat, LlmError
from keysift.workflows.llm.prompts import Prompt
from keysift.workflows.llm.replies import CallFailure, Tokens
from keysift.workflows.llm.server import LlmServer

TRIES, TRIES_AFTER_A_REPLY = 3, 2  # for one text; a reply is paid for, and seldom gets better
FAILURES_AT_FIRST, FAILURES_LATER = 8, 20  # in a row, which end a run before and after its first answer
LONGEST_WAIT = 60.0


class LlmCalls:
    """One run's calls. Every request counts against `budget`, also one that fails or is a retry.

    `on_answer` and `on_failure` are called as each call ends, from the thread that made it.
    """

    def __init__(
        self,
        server: LlmServer,
        prompt: Prompt,
        budget: int | None,
        on_answer: Callable[[int, Any, Tokens], None],
        on_failure: Callable[[int, CallFailure], None] = lambda number, failure: None,
    ) -> None:
        self._server, self._chat = server, Chat(server, prompt)
        self._on_answer, self._on_failure = on_answer, on_failure
        self.left, self.made = sys.maxsize if budget is None else budget, 0
        self.failures: Counter[str] = Counter()
        self._failures_in_a_row, self.has_answer = 0, False
        self._lock, self._stop = Lock(), Event()
        self._error: BaseException | None = None

    def __enter__(self) -> "LlmCalls":
        return self

    def __exit__(self, *_: object) -> None:
        self._chat.close()

    def failures_in_words(self) -> str:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in self.failures.most_common())
        return f"Failed calls: {kinds}." if kinds else ""

    def ask(self, texts: Mapping[int, str]) -> dict[int, CallFailure]:
        """Gives the last failure of each text that was given up. The budget may leave others unasked."""
        waiting = deque(texts.items())
        failed: dict[int, CallFailure] = {}
        # One at a time until the server has replied, so that a wrong key or setting costs one call.
        while waiting and not self._chat.has_reply:
            self._side_by_side(deque([waiting.popleft()]), failed)
        self._side_by_side(waiting, failed)
        return failed

    def _side_by_side(self, waiting: deque[tuple[int, str]], failed: dict[int, CallFailure]) -> None:
        def work(done: Event) -> None:
            try:
                while (job := self._next_of(waiting)) is not None:
                    if failure := self._ask_one(*job):
                        failed[job[0]] = failure
            except BaseException as error:
                self._error = self._error or error
                self._stop.set()
            finally:
                done.set()

        started = []
        try:
            for _ in range(min(self._server.parallel, len(waiting))):
                done = Event()
                # Daemons, so that a second Ctrl+C need not wait for them.
                Thread(target=work, args=(done,), name="keysift-llm", daemon=True).start()
                started.append(done)
            for done in started:
                done.wait()
        except BaseException:
            self._stop.set()
            print("Waiting for the answers that are under way. Ctrl+C again drops them.", file=sys.stderr)
            for done in started:
                done.wait()
            raise
        if self._error:
            raise self._error

    def _next_of(self, waiting: deque[tuple[int, str]]) -> tuple[int, str] | None:
        with self._lock:
            return waiting.popleft() if waiting else None

    def _may_call(self) -> bool:
        with self._lock:
            if self._stop.is_set() or self.left <= 0:
                return False
            self.left, self.made = self.left - 1, self.made + 1
            return True

    def _ask_one(self, number: int, text: str) -> CallFailure | None:
        tries = replies = 0
        while self._may_call():
            try:
                answer, tokens = self._chat.ask(text)
            except CallFailure as failure:
                self._count(number, failure)
                if failure.is_mended:
                    continue
                tries, replies = tries + 1, replies + (not failure.is_passing)
                is_final = failure.kind in ("refused", "too long")
                if is_final or tries == TRIES or replies == TRIES_AFTER_A_REPLY:
                    return failure
                if failure.is_passing and self.left:
                    backoff = 0.25 * 2 ** (self._failures_in_a_row / 2)
                    self._stop.wait(min(backoff if failure.wait is None else failure.wait, LONGEST_WAIT))
            else:
                self._failures_in_a_row, self.has_answer = 0, True
                self._on_answer(number, answer, tokens)
                break
        return None

    def _count(self, number: int, failure: CallFailure) -> None:
        self._on_failure(number, failure)
        with self._lock:
            self.failures[failure.kind] += 1
            self._failures_in_a_row += not failure.is_mended
            if self._failures_in_a_row >= (FAILURES_LATER if self.has_answer else FAILURES_AT_FIRST):
                said = f" The server said: {failure.detail}" if failure.detail else ""
                raise LlmError(
                    f"{self._failures_in_a_row} calls in a row to {self._server.address} failed. Check the "
                    f"server and the model, and run this again. {self.failures_in_words()}{said}"
                ) from None

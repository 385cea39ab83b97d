"""Halt a Hugging Face or TRL trainer whose completions have collapsed into repeating themselves."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any, NamedTuple

from insights.live import checks
from insights.live.completions import Buffer, said, tap
from insights.live.echo import MAX_N, TokenList, echo_score, repeat_coverage
from insights.timeline import repetition
from insights.timeline.repetition import TRAP_FROM, EchoVerdict

try:
    from transformers import TrainerCallback
except ModuleNotFoundError as error:
    raise ImportError("EchoTrapCallback needs the training extra: install wheelspin[training]") from error

logger = logging.getLogger(__name__)


class EchoReport(NamedTuple):
    signal: float
    verdict: EchoVerdict
    step: int
    completions: int  # how many were scored
    details: dict[str, Any]


class EchoTrapCallback(TrainerCallback):  # type: ignore[misc, unused-ignore]
    """Scores, after each training step, the completions that the watched reward functions were given."""

    def __init__(
        self, threshold: float = TRAP_FROM, halt: bool = True, n: int = 2, tokenizer: Any = None
    ) -> None:
        """Check and keep the settings. With a `tokenizer` its ids are scored, and otherwise words."""
        self._threshold = checks.number("threshold", threshold, 0, 1)
        self._halt = checks.flag("halt", halt)
        self._n = checks.whole("n", n, 1, MAX_N)
        if tokenizer is not None and (isinstance(tokenizer, str) or not hasattr(tokenizer, "encode")):
            raise checks.wrong_type("tokenizer", "a tokenizer with `encode`", tokenizer)
        self._tokenizer = tokenizer
        self._buffer = Buffer()
        self._unlogged: dict[str, Any] = {}
        self.last_report: EchoReport | None = None

    def watch(self, reward_function: Callable[..., Any]) -> Callable[..., Any]:
        """The reward function, with a tap on its completions. Give the trainer this one."""
        if not callable(reward_function) or hasattr(reward_function, "state_dict"):
            raise checks.wrong_type("reward_function", "a function", reward_function)

        def listen(completions: Callable[[], object]) -> None:
            with _survive("read a reward function's completions"):
                self._buffer.add(completions(), reward_function)

        return tap(reward_function, listen)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> Any:
        halts = False
        with _survive("score a step"):
            if report := self._score(state.global_step):
                self.last_report = report
                halts = self._halt and report.verdict is EchoVerdict.TRAP and report.signal >= self._threshold
                self._announce(report, halts)
        with _survive("halt training"):
            if _on_any_process(halts, args):
                control.should_training_stop = control.should_log = True
        return control

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        unlogged, self._unlogged = self._unlogged, {}
        with _survive("log a report"):
            if logs is not None:
                logs.update(unlogged)
            # The trainer has already copied `logs` into its history.
            for record in state.log_history[-1:]:
                record.update(unlogged)

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """What an evaluation generated is no part of the next training step."""
        self._buffer.drain()

    def _score(self, step: int) -> EchoReport | None:
        completions, dropped = self._buffer.drain()
        scores, coverages = [], []
        for completion in completions:
            with _survive("score a completion"):
                tokens = self._tokens(said(completion))
                scores.append(echo_score(tokens, self._n))
                coverages.append(repeat_coverage(tokens))
        if not scores:
            return None
        details = {
            "scores": scores,
            "repeat_coverage": fmean(coverages),
            "n": self._n,
            "unscored": dropped + len(completions) - len(scores),
        }
        signal = fmean(scores)
        return EchoReport(signal, repetition.verdict(signal), step, len(scores), details)

    def _tokens(self, completion: str | Sequence[int]) -> TokenList:
        if not isinstance(completion, str):
            return completion
        if self._tokenizer is None:
            return repetition.words(completion)
        ids: TokenList = self._tokenizer.encode(completion, add_special_tokens=False)
        return ids

    def _announce(self, report: EchoReport, halts: bool) -> None:
        self._unlogged = {"echo_trap_signal": report.signal, "echo_trap_verdict": report.verdict.value}
        logger.log(
            logging.INFO if report.verdict is EchoVerdict.OK else logging.WARNING,
            "Step %s: echo_trap_signal=%.3f echo_trap_verdict=%s%s",
            report.step,
            report.signal,
            report.verdict,
            ". Halting training." if halts else "",
        )


def _on_any_process(halts: bool, args: Any) -> bool:
    """Each process scores its own completions. If one stopped alone, the others would wait for it forever."""
    if getattr(args, "world_size", 1) == 1:
        return halts
    from accelerate.utils import gather_object

    return any(gather_object([halts]))


@contextmanager
def _survive(task: str) -> Iterator[None]:
    """Log a fault and go on, since the watcher must never cost a training run."""
    try:
        yield
    except Exception as error:
        logger.warning("EchoTrapCallback could not %s: %r", task, error)

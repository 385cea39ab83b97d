import asyncio
import inspect
import math
from functools import partial

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

from insights.live import EchoTrapCallback  # noqa: E402
from insights.live.completions import KEPT_COMPLETIONS  # noqa: E402

COLLAPSED = "go on " * 20
HEALTHY = "each word of this reply is said just once"
STEPS = 4


def reward(completions, **_):
    return [float(len(completion)) for completion in completions]


def tiny_tokenizer():
    words = {word: i for i, word in enumerate(["<pad>", "<eos>", "<unk>", "go", "on"])}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, unk_token="<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<pad>", eos_token="<eos>")


def tiny_model():
    torch.manual_seed(0)
    sizes = {"vocab_size": 5, "n_positions": 128, "n_embd": 8, "n_layer": 1, "n_head": 1}
    config = transformers.GPT2Config(**sizes, bos_token_id=1, eos_token_id=1, pad_token_id=0)
    return transformers.GPT2LMHeadModel(config)


def settings(folder, steps):
    quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True}
    return {"output_dir": str(folder), "max_steps": steps, "use_cpu": True, **quiet}


def train(folder, callback, completion):
    watched = callback.watch(reward)

    class Rewarded(transformers.Trainer):
        def compute_loss(self, *args, **kwargs):
            watched(completions=[completion] * 2)
            return super().compute_loss(*args, **kwargs)

    rows = [{"input_ids": [3, 4, 3], "labels": [3, 4, 3]}] * 8
    arguments = transformers.TrainingArguments(**settings(folder, STEPS))
    trainer = Rewarded(tiny_model(), arguments, train_dataset=rows, callbacks=[callback])
    trainer.train()
    return trainer.state


def end_step(callback, step=1):
    """Whether training would stop."""
    state, control = transformers.TrainerState(global_step=step), transformers.TrainerControl()
    callback.on_step_end(None, state, control)
    return control.should_training_stop


def test_a_trainer_halts_on_collapsed_completions_and_logs_why(tmp_path):
    callback = EchoTrapCallback()
    state = train(tmp_path, callback, COLLAPSED)
    assert state.global_step == 1
    assert callback.last_report[:4] == (1, "TRAP", 1, 2)
    assert (state.log_history[0]["echo_trap_signal"], state.log_history[0]["echo_trap_verdict"]) == (
        1,
        "TRAP",
    )


@pytest.mark.parametrize(
    ("completion", "halt", "verdict"), [(HEALTHY, True, "OK"), (COLLAPSED, False, "TRAP")]
)
def test_a_trainer_finishes_when_healthy_or_told_not_to_halt(tmp_path, completion, halt, verdict):
    callback = EchoTrapCallback(halt=halt)
    assert train(tmp_path, callback, completion).global_step == STEPS
    assert (callback.last_report.step, callback.last_report.verdict) == (STEPS, verdict)


def test_a_grpo_step_feeds_the_buffer_once_for_two_reward_functions(tmp_path):
    trl, datasets = pytest.importorskip("trl"), pytest.importorskip("datasets")
    tokenizer = tiny_tokenizer()
    callback = EchoTrapCallback(halt=False, tokenizer=tokenizer)
    given = []

    async def remember(completions, **_):
        given.extend(completions)
        return [0.0] * len(completions)

    sizes = {"per_device_train_batch_size": 4, "num_generations": 2, "max_completion_length": 16}
    trainer = trl.GRPOTrainer(
        tiny_model(),
        reward_funcs=[callback.watch(reward), callback.watch(remember)],
        args=trl.GRPOConfig(**settings(tmp_path, 1), **sizes, bf16=False, logging_steps=1),
        train_dataset=datasets.Dataset.from_dict({"prompt": ["go on"] * 4}),
        processing_class=tokenizer,
        callbacks=[callback],
    )
    trainer.train()
    assert callback.last_report.completions == len(given) == 4
    assert {"echo_trap_signal", "rewards/reward/mean"} <= set(trainer.state.log_history[0])


@pytest.mark.parametrize(
    ("threshold", "healthy", "halts"), [(0.6, 1, True), (0.75, 1, True), (0.8, 1, False), (0.1, 3, False)]
)
def test_it_halts_only_on_a_trap_at_or_above_its_threshold(threshold, healthy, halts):
    callback = EchoTrapCallback(threshold)
    callback.watch(reward)([COLLAPSED] * 3 + [HEALTHY] * healthy)
    assert end_step(callback) is halts


def test_a_step_with_no_completions_makes_no_report():
    callback = EchoTrapCallback()
    assert not end_step(callback)
    assert callback.last_report is None
    callback.watch(reward)([COLLAPSED])
    assert end_step(callback, 2)
    assert not end_step(callback, 3)
    assert callback.last_report.step == 2


@pytest.mark.parametrize(
    "completion",
    [
        [3, 4] * 9,
        torch.tensor([3, 4] * 9),
        [{"role": "assistant", "content": COLLAPSED}, {"role": "tool", "content": HEALTHY}],
        [{"role": "assistant", "content": [{"type": "text", "text": COLLAPSED}]}],
        "再看一遍" * 9,
    ],
)
def test_ids_conversations_and_unspaced_text_are_scored(completion):
    callback = EchoTrapCallback()
    callback.watch(lambda prompts, completions: None)(["a prompt"], [completion])
    end_step(callback)
    assert callback.last_report.signal == 1


def test_with_a_tokenizer_its_ids_are_scored():
    callback = EchoTrapCallback(tokenizer=tiny_tokenizer())
    callback.watch(reward)([HEALTHY])  # every word is unknown to it, so all have one id
    assert end_step(callback)


def test_the_buffer_is_bounded_and_says_what_it_dropped():
    callback = EchoTrapCallback()
    for _ in range(2):
        callback.watch(reward)(["a b"] * KEPT_COMPLETIONS)
    end_step(callback)
    assert callback.last_report.completions == callback.last_report.details["unscored"] == KEPT_COMPLETIONS


def test_completions_of_an_evaluation_do_not_halt_training():
    callback = EchoTrapCallback()
    callback.watch(reward)([COLLAPSED])
    callback.on_evaluate(None, None, None)
    assert not end_step(callback)


@pytest.mark.parametrize("odd", [None, [1.5, "a"], [{"content": 7}]])
def test_an_odd_completion_is_reported_and_the_others_are_scored(odd, caplog):
    callback = EchoTrapCallback()
    assert callback.watch(lambda completions: "rewards")([odd, COLLAPSED]) == "rewards"
    assert end_step(callback)
    assert callback.last_report.details["unscored"] == 1
    assert "could not score a completion" in caplog.text


def test_a_call_with_no_completions_still_gets_its_rewards(caplog):
    assert EchoTrapCallback().watch(lambda: "rewards")() == "rewards"
    assert "could not read" in caplog.text


def test_a_watched_function_keeps_its_name_and_stays_awaitable():
    async def judge(completions, weight):
        return [weight] * len(completions)

    watched = EchoTrapCallback().watch(partial(judge, weight=2))
    assert watched.__name__ == "judge"
    assert inspect.iscoroutinefunction(watched)
    assert asyncio.run(watched(completions=["a"])) == [2]


@pytest.mark.parametrize(
    "bad", [{"threshold": 1.5}, {"threshold": math.nan}, {"halt": 1}, {"n": 0}, {"tokenizer": "gpt2"}]
)
def test_a_bad_setting_is_refused_by_name(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        EchoTrapCallback(**bad)

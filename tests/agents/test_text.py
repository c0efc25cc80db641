import asyncio
import json
import pickle
import random
import re
import shutil
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from trefliki import Game, Positions, Rules, State, TreflikiError, prompt_for, read_move, text_agent
from trefliki.arena import collect, evaluate, exam
from trefliki.errors import AgentError, FolderError, ResultsError

SAMPLE = Path(__file__).parents[1] / "promises/samples/answers-1.jsonl"

STATE = State(Rules(2, forced_clearing=True), [[41, 17, 5, -1], [3, -1, -1, -1]], die=6)


def first_listed(prompt):
    return re.search(r"Move \d", prompt)[0]


@pytest.fixture(scope="module")
def many():
    """Positions that all differ."""
    found = collect("random", rules=Rules(2), games=1).positions
    return Positions.of(list(dict.fromkeys(found.state(at) for at in range(24))))


def first_actions(positions):
    return positions.action_masks().argmax(axis=1).tolist()


class Model:
    """Keeps its prompts, and times out on some of its calls."""

    def __init__(self, failing=()):
        self.prompts = []
        self.failing = failing
        self.lock = threading.Lock()

    def __call__(self, prompt):
        with self.lock:
            self.prompts.append(prompt)
            if len(self.prompts) in self.failing:
                raise TimeoutError
        return first_listed(prompt)


def test_description_has_the_rules_the_position_and_the_moves():
    text = STATE.describe()
    assert "House rule: The start square must be cleared first." in text
    assert "must enter" not in text
    assert "square 3 (your square 23)" in text
    assert text.endswith(
        "You have thrown a 6. Your moves:\n"
        "Move 1: from square 17 to square 23, capturing a pawn of Mikołaj.\n"
        "Move 2: from square 5 to square 11.\n"
        "Move 3: from the yard to square 0."
    )


@pytest.mark.parametrize(
    "answer",
    [
        "2",
        " Move 2.",
        "**2**",
        "**Move 2**",
        '{"move": 2}',
        '{"move": 2.0}',
        '```json\n{"reasoning": "Tempting. Answer: 1", "move": "2"}\n```',
        '{"rejected": {"move": 1}, "choice": 2}',
        "$\\boxed{2}$",
        "So it must be \\boxed{\\mathbf{2}}.",
        "Answer: \\(2\\)",
        "ANSWER: 2.",
        "Move 1 captures, but move 3 enters.\n\n### Answer: 2",
        "Answer: 1\nNo, wait, that is exposed.\r\n\r\n**Answer:** 2\r\n",
        "<b>Answer: 2</b>",
        "\ufeffanswer:2",
        "<think>I play 1, or 3?</think>\n2",
        "I play 1, or 3?</think>2",
        "[THINK]Answer: 1[/THINK]Answer: 2",
        "<|channel|>analysis<|message|>Play 1.<|end|><|channel|>final<|message|>2<|return|>",
        "<|channel>thought\nAnswer: 1<channel|>2",
        "Thinking...\nAnswer: 1\n...done thinking.\n\n2",
        "<answer>2</answer><reasoning>I play move 1? No.</reasoning>",
        "Not 1. <answer>\n2\n</answer>",
        "Answer: 2<end_of_turn>\n<eos>",
        "Answer: 2<\uff5cend\u2581of\u2581sentence\uff5c>",
    ],
)
def test_answer_is_read_as_models_write_it(answer):
    assert text_agent(lambda prompt: answer).act(STATE) == 2


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "No idea",
        "1 or 2",
        "Move 1 or move 2",
        "I choose 2 or 3.",
        "Move 1 and move 2 are fine.",
        "1\n2\n3",
        "Not move 2.",
        "Move 0",
        "-2",
        "2.5",
        "12",
        "I need a 2 to get home.",
        "I have 2 pawns on the track.",
        "I would move one of my pawns out of the yard.",
        "1. Capturing is strong.",
        "2\n\nMove 1 is too risky.",
        "Move 1: risky, since it lands in front of Mikołaj.",
        "Move 1 is best avoided.",
        "I would play move 1 if it were safe.",
        "I would play move 1, but it is too risky.",
        "I choose move 1. Actually, let me bring a pawn out.",
        "I choose move 1. Then again, 3.",
        "Okay. I would play move 1. That lands on square 23, which is",
        "<musing>Hm. I choose move 1.",
        "Move 1: from square 17 to square 23.\nThis is risky. I will bring a pawn out.",
        "Should I play move 1?",
        "My opponent will play 3.",
        "<think>I choose move 1.",
        "<think>Hm.</think>Answer: 1<think>Or rather",
        "<thinking>\nAnswer: 1",
        "<|channel|>analysis<|message|>Answer: 1",
        "<think>Answer: 1</think>",
        "<|think|>\nAnswer: 1",
        '<think effort="high">\nAnswer: 1',
        "Answer: 1\n\nOn second thought, Answer: 2",
        "<answer></answer>",
        "Answer: 1 or 2",
        "Answer: 1, 2",
        "I play move 2.",
        "Answer: 2\n\nIt keeps the pawn safe.",
        "Answer: 2\nNo, 1.",
        "Not my answer: 2",
        "Answer: 3 pawns are out",
        "Answer: -2",
        "Answer: 1?",
        "I choose move 1.\nAnswer: none",
        "I choose move 1.\nAnswer: 0",
        "I choose move 1.\nAnswer:",
        "\\boxed{1} or 2",
        '{"move": 1, "move": 2}',
        '{"move": true}',
        '{"reasoning": "Hm. I choose move 1.',
        '{"options": [{"move": 1}]}',
        None,
        STATE.describe(),
    ],
    ids=lambda answer: repr(answer)[:30],
)
def test_ambiguous_or_impossible_answer_is_illegal(answer):
    with pytest.raises(AgentError, match=r"does not end with .* legal moves \[1, 2, 3\]"):
        text_agent(lambda prompt: answer).act(STATE)


def test_text_agent_plays_a_match_from_its_prompts():
    ours, runner = (evaluate(one, games=8) for one in (text_agent(first_listed), "runner"))
    assert (ours.wins, ours.throws_per_game) == (runner.wins, runner.throws_per_game)


@pytest.mark.parametrize("filler", ["\n", " ", "- ", "{", "<answer>", "\\boxed{", "so ", "final "])
def test_endless_answer_is_read_to_its_end(filler):
    assert read_move(f"x{filler * 30_000}x y", STATE) is None
    assert read_move(f"x{filler * 30_000}\nAnswer: 2", STATE) == 2


def test_prompt_for_is_what_the_agent_sends_and_needs_a_waiting_move():
    model = Model()
    game = Game(Rules(2), pawns=STATE.pawns, first=0, dice=[6])
    text_agent(model).act(game)
    assert model.prompts == [prompt_for(game)] == [prompt_for(game.state)]
    assert '"Answer: N"' in prompt_for(game)
    for use in (prompt_for, partial(read_move, "1")):
        with pytest.raises(TreflikiError, match="before its throw"):
            use(STATE.play(1))
        with pytest.raises(TreflikiError, match="takes a State or a Game"):
            use(Positions.of([STATE]))


@pytest.mark.parametrize(
    "options", [{"concurrency": 0}, {"retries": -1}, {"log": True, "name": "mine"}]
)
def test_impossible_option_is_refused(options):
    with pytest.raises(TreflikiError, match=r"whole number|Expected a path"):
        text_agent(first_listed, **options)


def test_model_that_returns_no_text_is_never_graded_as_random():
    with pytest.raises(AgentError, match="not text"):
        exam(text_agent(lambda prompt: {"content": "1"}), positions=5, on_illegal="random")


def test_model_with_memory_is_refused():
    model = Model()
    model.start_game = print
    with pytest.raises(AgentError, match="would never call start_game"):
        text_agent(model)


def test_name_shows_a_partials_settings_but_no_key():
    assert text_agent(partial(first_listed, model="small")).name == "first_listed(model='small')"
    assert "hunter2" not in text_agent(partial(first_listed, api_key="hunter2")).name


def test_exam_keeps_as_many_requests_in_flight_as_it_may():
    together = threading.Barrier(64, timeout=60)  # It breaks unless 64 wait at once.
    threads = set()

    def model(prompt):
        threads.add(threading.get_ident())
        together.wait()
        return first_listed(prompt)

    result = exam(text_agent(model, concurrency=64), positions=128)
    assert result.mean_loss == exam("runner", positions=128).mean_loss
    assert len(threads) == 64


def test_async_model_runs_on_one_loop_also_when_the_caller_has_another(many):
    loops = set()
    together = asyncio.Barrier(4)

    async def model(prompt):
        loops.add(asyncio.get_running_loop())
        await asyncio.wait_for(together.wait(), 60)
        return first_listed(prompt)

    async def notebook():
        return text_agent(lambda prompt: model(prompt), 4).act_batch(many[:8])

    assert text_agent(model, 4).act_batch(many[:8]).tolist() == first_actions(many[:8])
    assert asyncio.run(notebook()).tolist() == first_actions(many[:8])
    assert len(loops) == 1


def test_async_model_that_exits_fails_alone():
    async def leaving(prompt):
        sys.exit(1)

    async def staying(prompt):
        return "2"

    with pytest.raises(AgentError, match="SystemExit"):
        text_agent(leaving).act(STATE)
    assert text_agent(staying).act(STATE) == 2


@pytest.mark.parametrize(
    "answer",
    [
        "Answer: 1\nWait, actually move 2 is better.",
        "Answer: 1\n\nNo. I play move 2.",
        "> Answer: 1\n\nThat was wrong. Move 2.",
        "\\boxed{1}\nOn second thought, move 2.",
        '{"move": 1, "action": 2}',
        "\\boxed{\\sqrt{2}}",
    ],
)
def test_mark_that_is_contradicted_is_no_move(answer):
    assert read_move(answer, STATE) is None


def test_failed_request_is_tried_again_so_many_times():
    assert text_agent(Model(failing=(1, 2)), retries=2).act(STATE) == 1
    model = Model(failing=(1, 2))
    with pytest.raises(AgentError, match=r"TimeoutError.* in the last of 2 tries"):
        text_agent(model, retries=1).act(STATE)
    assert len(model.prompts) == 2


@pytest.mark.parametrize("concurrency", [1, 4])
def test_failure_costs_no_request_twice(tmp_path, many, concurrency):
    log = tmp_path / "new/answers.jsonl"
    model = Model(failing=(7,))
    twice = Positions.of([many, many])
    with pytest.raises(AgentError, match="run it again"):
        text_agent(model, concurrency, log=log, name="mine").act_batch(twice)
    assert text_agent(model, concurrency, log=log, name="mine").act_batch(
        twice
    ).tolist() == first_actions(twice)
    assert len(model.prompts) == len(twice) + 1

    entries = [json.loads(line) for line in log.read_text().splitlines()]
    prompts = [prompt_for(many.state(at)) for at in range(len(many))]
    assert len(entries) == len(twice)
    assert {one["prompt"]: one["move"] for one in entries} == dict(
        zip(prompts, first_actions(many), strict=True)
    )


def test_illegal_answers_are_logged_and_count_again(tmp_path):
    log = tmp_path / "answers.jsonl"
    for model in (lambda prompt: "\ud83d no idea", lambda prompt: 1 / 0):
        agent = text_agent(model, log=log, name="mine")
        assert exam(agent, positions=5, on_illegal="random").illegal_answers == 5
    assert json.loads(log.read_text().splitlines()[0])["move"] is None


@pytest.mark.parametrize(
    ("resaved", "lost"),
    [
        (lambda content: content[:-40], 1),
        (lambda content: content[:5], 3),
        (lambda content: content[:-1], 0),
        (lambda content: content.replace(b"\n", b"\r\n\r\n").decode().encode("utf-8-sig"), 0),
        (lambda content: content.decode().encode("utf-16"), 0),
    ],
)
def test_log_goes_on_after_a_crash_or_an_editor(tmp_path, many, resaved, lost):
    log = tmp_path / "answers.jsonl"
    text_agent(Model(), log=log, name="mine").act_batch(many[:3])
    log.write_bytes(resaved(log.read_bytes()))

    model = Model()
    text_agent(model, log=log, name="mine").act_batch(many[:5])
    assert len(model.prompts) == lost + 2
    text_agent(model, log=log, name="mine").act_batch(many[:5])
    assert len(model.prompts) == lost + 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nmy notes", "line 2: this is not"),
        ("my notes", "line 1: this is not"),
        ('{"prompt": "a", "answer": "b"}\n', "line 1: this is not"),
        ('{"format": "trefliki answer", "format_version": 2}\n', "Upgrade"),
        ('\n{"format": "trefliki answer", "format_version": 1}\n', "line 2: this is not"),
    ],
)
def test_other_file_is_refused_and_left_as_it_is(tmp_path, content, message):
    (tmp_path / "file").write_text(content)
    with pytest.raises(ResultsError, match=message):
        text_agent(first_listed, log=tmp_path / "file", name="mine")
    assert (tmp_path / "file").read_text() == content
    with pytest.raises(FolderError, match="Cannot write"):
        text_agent(first_listed, log=tmp_path, name="mine")


@pytest.mark.parametrize(
    ("file", "name"), [("answers-1.jsonl", "sample"), ("answers-1-fingerprints.jsonl", "Client")]
)
def test_stored_log_serves_the_name_in_its_lines_and_no_other(tmp_path, file, name):
    log = shutil.copy(SAMPLE.with_name(file), tmp_path)
    agent = text_agent(first_listed, log=log, name=name)
    assert pickle.loads(pickle.dumps(agent)).act(STATE) == agent.act(STATE) == 3
    assert text_agent(first_listed, log=log, name="another").act(STATE) == 1
    with pytest.raises(TreflikiError, match=r"needs a name.*name='first_listed'"):
        text_agent(first_listed, log=log)


def test_each_logged_answer_is_taken_once_and_in_order(tmp_path):
    answers = iter("123321")

    def agent(name):
        return text_agent(lambda prompt: next(answers), log=tmp_path / "log", name=name)

    first, second = agent("first"), agent("second")
    assert [first.act(STATE), second.act(STATE), first.act(STATE)] == [1, 2, 3]
    again = agent("first")
    assert [again.act(STATE) for _ in range(4)] == [1, 3, 3, 2]
    assert agent("second").act(STATE) == 2


def test_rerun_of_a_sampling_model_plays_the_same_games_for_free(tmp_path):
    rng = random.Random(0)
    asked = []

    def model(prompt):
        asked.append(prompt)
        time.sleep(rng.random() / 1000)
        return rng.choice(re.findall(r"Move \d", prompt))

    def match():
        agent = text_agent(model, 8, log=tmp_path / "log", name="sampling")
        return evaluate(agent, agent, rules=Rules(2, 2), games=16)

    first = match()
    assert len(set(asked)) < len(asked)
    asked.clear()
    assert match() == first
    assert not asked


def test_same_agent_goes_on_after_a_failure_with_the_answers_of_that_call_alone():
    model = Model(failing=(90,))
    agent = text_agent(model)
    exam(agent, positions=50)
    with pytest.raises(AgentError, match="TimeoutError"):
        exam(agent, positions=50)
    exam(agent, positions=50)
    assert len(model.prompts) == 101


@pytest.mark.skipif(sys.platform == "win32", reason="It limits the size of files.")
def test_log_stays_whole_on_a_full_disk(python, tmp_path):
    python("""
        import contextlib, resource, signal, trefliki
        from trefliki.arena import exam
        agent = trefliki.text_agent(lambda prompt: "none", log="log", name="mine")
        exam(agent, positions=2, on_illegal="random")
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, most))
        with contextlib.suppress(trefliki.TreflikiError):
            exam(agent, positions=30, on_illegal="random")
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        exam(agent, positions=30, on_illegal="random")
    """)
    assert len([json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]) == 31


def test_final_failure_ends_the_retries_of_the_other_requests(many):
    calls = []
    together = threading.Barrier(4, timeout=60)

    def down(prompt):
        calls.append(prompt)
        if together.wait() == 0:
            return b"no text"
        raise ConnectionError

    with pytest.raises(AgentError, match="not text"):
        text_agent(down, concurrency=4, retries=1000).act_batch(many)
    assert len(calls) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="It signals one thread.")
@pytest.mark.parametrize("concurrency", [1, 2])
def test_request_in_flight_at_ctrl_c_is_logged(python, tmp_path, concurrency):
    python(f"""
        import asyncio, contextlib, signal, threading, trefliki
        from trefliki.arena import exam
        pressed = threading.Event()
        def on_ctrl_c(*_):
            pressed.set()
            raise KeyboardInterrupt
        signal.signal(signal.SIGINT, on_ctrl_c)
        together = asyncio.Barrier({concurrency})
        async def model(prompt):
            if await together.wait() == 0:
                await asyncio.sleep(0.2)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while not pressed.is_set():
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.2)
            return "none"
        agent = trefliki.text_agent(model, {concurrency}, log="log", name="mine")
        with contextlib.suppress(KeyboardInterrupt):
            exam(agent, positions=50, on_illegal="random")
    """)
    assert len((tmp_path / "log").read_text().splitlines()) == concurrency


def test_model_without_text_agent_is_blamed_at_its_own_line():
    with pytest.raises(AgentError, match=r"TypeError.* at .*test_text\.py, line"):
        exam(first_listed, positions=1)


def test_fine_tuning_example_teaches_its_stand_in(python):
    example = Path(__file__).parents[2] / "examples/language_model_rewards.py"
    before, after = map(float, re.findall(r"best move in ([\d.]+)%", python(example.read_text())))
    assert after > before + 8


def test_reasoning_inside_reasoning_does_not_end_it():
    inner = "<thinking>Hm. <reflection>No.</reflection>\nAnswer: 1"
    assert read_move(inner, STATE) is None
    assert read_move(f"{inner}</thinking>\nAnswer: 2", STATE) == 2

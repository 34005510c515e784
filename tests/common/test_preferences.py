"""Files of preferences and their tokens, held against TRL, with tokenizers like those of real models."""

import json
import re
import string
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx

import zoo
from common.errors import UsageError, ZooWarning
from common.language import LanguageModel
from common.runner.kinds._pairs import from_file
from common.utils import make_config
from tests.helpers import ROOT

LLAMA_2 = (
    "{% for m in messages %}{% if m.role == 'user' %}{{ bos_token + '[INST] ' + m.content + ' [/INST]' }}"
    "{% else %}{{ ' ' + m.content.strip() + ' ' + eos_token }}{% endif %}{% endfor %}"
)
# The tokens that begin a text, that end it, and that only the template uses.
SPECIAL = {
    "llama2": ("<s>", "</s>"),
    "gemma": ("<bos>", "<eos>", "<start_of_turn>", "<end_of_turn>"),
    "smollm2": ("<|im_start|>", "<|im_end|>"),
    "qwen3": ("<s>", "<|im_end|>", "<|im_start|>"),  # Its template does not write the first.
}


def save_model(style, dtype=torch.float32):
    """One random layer, with a tokenizer like SentencePiece's: "▁" stands for a space, and begins a word."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    bos, eos, *others = SPECIAL[style]
    words = ["▁was", "▁good", "▁bad", "▁film", "▁is", "sh"]
    merges = list(dict.fromkeys((word[:end], word[end]) for word in words for end in range(1, len(word))))
    pieces = [bos, eos, *others, "▁", *string.printable, *map("".join, merges)]
    inner = Tokenizer(models.BPE({piece: number for number, piece in enumerate(pieces)}, merges))
    scheme = "first" if style == "llama2" else "never"
    inner.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=False)
    inner.decoder = decoders.Metaspace(prepend_scheme=scheme, split=False)
    if style != "smollm2":
        inner.post_processor = processors.TemplateProcessing(f"{bos} $A", special_tokens=[(bos, 0)])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=inner, bos_token=bos, eos_token=eos, pad_token=eos, extra_special_tokens=others
    )
    templates = Path(find_spec("trl").origin).with_name("chat_templates")
    tokenizer.chat_template = LLAMA_2 if style == "llama2" else (templates / f"{style}.jinja").read_text()
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    shape = LlamaConfig(
        vocab_size=len(pieces), bos_token_id=0, eos_token_id=1, initializer_range=0.2, **sizes
    )
    LlamaForCausalLM(shape).to(dtype).save_pretrained(style)
    tokenizer.save_pretrained(style)
    return tokenizer


def write(rows):
    Path("pairs.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return "pairs.jsonl"


def says(*contents, first="user"):
    roles = ["user", "assistant"] if first == "user" else ["assistant", "user"]
    return [{"role": roles[place % 2], "content": text} for place, text in enumerate(contents)]


def conversation(prompt, chosen, rejected):
    answers = {"chosen": says(chosen, first="assistant"), "rejected": says(rejected, first="assistant")}
    return {"prompt": says(*prompt)} | answers


def ours(style, rows, **settings):
    """For each pair, the tokens of its prompt and of its two answers."""
    config = make_config("dpo", model=style, dataset=write(rows), max_length=1024, **settings)
    policy, found = LanguageModel(config), []
    for prompt, *answers in from_file(config, policy):
        _, tokens, starts, ends, _ = policy.encode([prompt] * 2, answers)
        assert tokens[0, : starts[0]].equal(tokens[1, : starts[1]])
        parts = tokens[0, : starts[0]], tokens[0, starts[0] : ends[0]], tokens[1, starts[1] : ends[1]]
        found.append([part.tolist() for part in parts])
    return found


def trls(tokenizer, rows):
    from datasets import Dataset
    from trl import DPOConfig, DPOTrainer

    peer = DPOTrainer.__new__(DPOTrainer)  # Its tokens need no model.
    peer._tokenizer = tokenizer
    arguments = DPOConfig("out", use_cpu=True, bf16=False, report_to=[])
    data = peer._prepare_dataset(Dataset.from_list(rows), tokenizer, arguments, "train")
    return [[row[f"{part}_ids"] for part in ("prompt", "chosen", "rejected")] for row in data]


TEXTS = [
    {"prompt": "The film was", "chosen": " good", "rejected": " bad\n"},
    {"prompt": "The film was ", "chosen": "good", "rejected": "dull"},  # One token spans the prompt's end.
    {"prompt": "It is", "chosen": "h", "rejected": ""},
    {"prompt": "Sixteen tokens:", "chosen": "x" * 16, "rejected": "y" * 6},
]
MESSAGES = [
    conversation(["How was it?"], "good", " bad\n"),
    conversation(["Hi", "Hello", "So?"], "x" * 16, "y"),
]
FORMS = {
    "texts": TEXTS,
    "texts with an implicit prompt": [
        {"chosen": "The film was good", "rejected": "The film was bad"},
        {"chosen": "The film is good.", "rejected": "The film is gone."},
    ],
    "messages": MESSAGES,
    "messages with an implicit prompt": [
        {side: row["prompt"] + row[side] for side in ("chosen", "rejected")} for row in MESSAGES
    ],
}


@pytest.mark.parametrize("style", SPECIAL)
def test_each_of_trls_forms_gets_trls_tokens(style):
    tokenizer = save_model(style)
    for form, rows in FORMS.items():
        assert ours(style, rows) == trls(tokenizer, rows), form


def test_a_named_task_takes_no_answers_ending_away():
    tokenizer = save_model("llama2")
    assert ours("llama2", TEXTS, env="zoo/Arithmetic-v0") == trls(tokenizer, TEXTS)


def test_tools_and_a_templates_arguments_reach_it_as_in_trl():
    tokenizer, row = save_model("qwen3"), MESSAGES[0]
    tools = [{"type": "function", "function": {"name": "rate"}}]
    for extra in (
        {"tools": tools},
        {"tools": json.dumps(tools)},
        {"chat_template_kwargs": {"enable_thinking": False}},
    ):
        assert ours("qwen3", [row | extra]) == trls(tokenizer, [row | extra]) != trls(tokenizer, [row])


@pytest.mark.parametrize("style", ["llama2", "gemma", "smollm2"])
def test_a_conversation_is_templated_once_and_ended_by_its_template_however_it_is_written(style):
    tokenizer, row = save_model(style), conversation(["How was it?"], "good", "bad")
    expected, sides = trls(tokenizer, [row]), ("chosen", "rejected")
    plain = {"prompt": "How was it?", "chosen": "good", "rejected": "bad"}
    assert ours(style, [plain], chat=True) == expected
    repeated = {side: row["prompt"] + row[side] for side in sides}
    mixed = [row | {"prompt": plain["prompt"]}, plain | {"prompt": row["prompt"]}]
    assert ours(style, [*mixed, row | repeated, plain | repeated]) == expected * 4

    prompt = tokenizer.apply_chat_template(row["prompt"], tokenize=False, add_generation_prompt=True)
    wholes = {side: tokenizer.apply_chat_template(repeated[side], tokenize=False) for side in sides}
    templated = {"prompt": prompt} | {side: wholes[side].removeprefix(prompt) for side in sides}
    unended = {side: re.match(" ?[a-z]+", templated[side])[0] for side in sides}
    for chat in (False, True):
        assert ours(style, [templated, templated | unended], chat=chat) == expected * 2
        assert ours(style, [wholes], chat=chat) == expected


def writing(policy, pieces):
    """The completion of a model that writes these tokens, and then "x" for ever."""
    tokens = iter(policy.tokenizer.convert_tokens_to_ids([*pieces, *"x" * 20]))
    return policy._write(["The film was"], lambda _: np.array([next(tokens)]))


def test_a_completion_keeps_the_space_before_its_first_word():
    save_model("llama2")
    policy = LanguageModel(make_config("grpo", model="llama2"))
    written = writing(policy, ["▁good", "</s>"])
    assert written.texts == [" good"]
    assert policy.encode(["The film was"], written.texts).tokens.equal(written.tokens)


def test_a_chat_stops_where_its_template_ends_a_turn():
    save_model("gemma")
    policy = LanguageModel(make_config("grpo", model="gemma", chat=True))
    assert writing(policy, ["sh", "<end_of_turn>"]).texts == ["sh"]


def test_a_run_from_before_joint_tokens_keeps_its_texts_and_tokens():
    tokenizer = save_model("llama2")
    policy = LanguageModel(make_config("grpo", model="llama2", joint_tokens=False))
    assert writing(policy, ["▁good", "</s>"]).texts == ["good"]
    tokens = policy.encode(["was"], ["good"]).tokens[0].tolist()
    assert tokenizer.convert_ids_to_tokens(tokens) == ["<s>", "▁was", "▁good", "</s>"]


def test_a_tied_pair_is_left_out_and_counted():
    tokenizer = save_model("gemma")
    ties = [
        conversation(["So?"], "good", "good\n"),
        TEXTS[0] | {"rejected": " good"},
    ]  # Gemma trims a message.
    with pytest.warns(ZooWarning, match="the same in 2 of the pairs .* line 2"):
        assert ours("gemma", [MESSAGES[0], *ties]) == trls(tokenizer, MESSAGES[:1])
    with pytest.raises(UsageError, match="In each line"):
        ours("gemma", ties)


def test_what_a_template_cannot_take_is_refused():
    save_model("gemma")
    system = MESSAGES[0] | {"prompt": [{"role": "system", "content": "Be brief."}, *says("So?")]}
    with pytest.raises(UsageError, match=r"line 2: .* System role not supported"):
        ours("gemma", [MESSAGES[0], system])
    with pytest.raises(UsageError, match="where the user's turn ends"):
        ours("gemma", FORMS["texts with an implicit prompt"], chat=True)


@pytest.mark.parametrize("row", [TEXTS[0] | {"chosen": "a" * 10**7}, conversation(["a" * 10**7], "a", "b")])
def test_a_huge_line_is_refused_before_it_is_tokenised(row, monkeypatch):
    kind = type(save_model("llama2"))
    encode = kind.encode

    def only_short(tokenizer, text, **options):
        assert len(text) < 1000
        return encode(tokenizer, text, **options)

    monkeypatch.setattr(kind, "encode", only_short)
    with pytest.raises(UsageError, match=r"line 2: it has 10,000,0\d\d characters.*--max-length"):
        ours("llama2", [TEXTS[0], row])


REVIEWS = [conversation([f"Film {number}?"], "good", "bad") for number in range(12)]


def test_a_file_takes_nothing_from_the_default_task():
    config, plain = make_config("dpo", dataset=write(TEXTS)), make_config("dpo", env="zoo/Arithmetic-v0")
    defaults = type(config)()
    for name in ("max_tokens", "one_line", "eval_every"):
        assert getattr(config, name) == getattr(defaults, name) != getattr(plain, name)
    assert not config.chat and make_config("dpo", dataset=write(REVIEWS)).chat


def test_a_run_on_a_file_is_scored_on_its_held_out_pairs(cli, refused):
    save_model("gemma")
    train = ("train", "dpo", "--model", "gemma", "--updates", 4, "--lr", 0.01, "--dataset")
    trained = cli(*train, write(REVIEWS), "--out", "run").out
    score = "Score: 1, the share of 3 held-out pairs"
    assert score in trained and "Arithmetic" not in trained and "no better" not in trained
    summary = zoo.load("run").summary
    assert (summary["untrained_mean"], summary["eval_mean"], summary["preference_accuracy"]) == (0.5, 1, 1)
    assert score in cli("eval", "run").out and score in cli("resume", "run", "--updates", 5).out
    assert len(re.findall(r"Film \d+\?", cli("watch", "run").out)) == 3
    assert "leaves no prompt" in refused(*train, "pairs.jsonl", "--held-out", 0)
    assert "--dataset" in refused("train", "grpo", "--env", "zoo/Preferences-v0")


def test_the_manuals_lines_load_an_adapter_with_the_runs_own_probabilities():
    tokens = torch.tensor([save_model("llama2", torch.bfloat16).encode("The film was good")])
    run = zoo.train("dpo", model="llama2", dataset=write(TEXTS), updates=2, lr=0.01, save=False, quiet=True)
    run.save_adapter("my_adapter")
    written = b"".join(path.read_bytes() for path in Path("my_adapter").iterdir())
    assert str(Path.cwd()).encode() not in written
    names = {}
    exec(
        re.search(r"```python\n(import torch.*?)```", (ROOT / "docs/language.md").read_text(), re.S)[1], names
    )
    theirs = names["model"](tokens).logits.log_softmax(-1)[0, :-1].gather(1, tokens[0, 1:, None])[:, 0]
    assert run.agent.policy(tokens)[0, 1:].tolist() == approx(theirs.tolist(), abs=1e-5)

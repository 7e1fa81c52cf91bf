"""Embedding the guide to a made-up island, and answering questions on it with and without a retrieved passage."""

from itertools import islice
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from lab import formulas
from lab.files import SOURCES, BookError, read_json
from lab.pretrained._loading import Loaded
from lab.pretrained._prediction import greedy
from lab.pretrained.records import load_record

GUIDE = SOURCES / "Data" / "island-guide.json"
INSTRUCTION = "Answer in a few words."
# A model that was tuned to chat often stops at once unless it is asked in its own format. This one, ChatML, is the
# commonest among small models. A model's own template is a program, so it is not used.
CHAT = "<|im_start|>system\n{}<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
PLAIN = "{}\n{}\nAnswer:"
MOST_TOKENS = 32


def embed(model: Loaded, text: str) -> np.ndarray:
    """The mean of the last layer's vectors. It is not scaled to length 1, so that a page can show that step."""
    ids = torch.tensor([model.tokenizer.encode(text)])
    return model.network(ids).last_hidden_state[0].mean(dim=0).numpy()


def measure_embeddings(model: Loaded, limit: int | None) -> dict[str, Any]:
    facts = read_json(GUIDE, 1)["facts"]
    kinds = ("passage", "quoted", "reworded")
    return {"facts": facts, **{kind: np.array([embed(model, fact[kind]) for fact in facts]) for kind in kinds}}


def first_line(model: Loaded, prompt: str) -> str:
    written: list[int] = []
    for token in islice(greedy(model, torch.tensor([model.encode(prompt)])), MOST_TOKENS):
        written.append(int(token))
        if written[-1] == model.tokenizer.eos_token_id or "\n" in model.tokenizer.decode(written).lstrip():
            break
    return model.tokenizer.decode(written, skip_special_tokens=True).strip().partition("\n")[0]


def measure_answers(model: Loaded, limit: int | None) -> dict[str, Any]:
    embeddings = load_record("embeddings", "MiniLM")
    facts, answers = embeddings["facts"], []
    if facts != read_json(GUIDE, 1)["facts"]:
        raise BookError(f"{GUIDE.name} has changed since it was embedded: run `lmbook measure MiniLM` first.")
    form = CHAT if "<|im_start|>" in model.tokenizer.get_vocab() else PLAIN
    for number, fact in enumerate(tqdm(facts[:limit], unit="question", leave=False, disable=None)):
        found = formulas.retrieve(embeddings["reworded"][number], embeddings["passage"])
        requests = fact["reworded"], f"{facts[found]['passage']}\n{fact['reworded']}"
        alone, helped = (first_line(model, form.format(INSTRUCTION, request)) for request in requests)
        answers.append({"retrieved": found, "alone": alone, "with_passage": helped})
    return {"prompt": form.format(INSTRUCTION, "{}"), "most_tokens": MOST_TOKENS, "answers": answers}

"""Setting a model the bank of four-option questions. Scores are saved raw, so that a page can mark them its own way."""

from typing import Any

import numpy as np
from tqdm import tqdm

from lab.files import SOURCES, read_json
from lab.pretrained._loading import Loaded
from lab.pretrained._prediction import all_logits, token_nats

QUESTIONS = SOURCES / "Data" / "questions.json"
LETTERED = "Question: {}\nA. {}\nB. {}\nC. {}\nD. {}\nAnswer:"
UNLETTERED = "Question: {}\nAnswer:"


def letter_nats(model: Loaded, question: str, options: list[str]) -> np.ndarray:  # (rotation, letter)
    """Rotation r moves every option r places down the list, and those that fall off come in at the top."""
    prompts = [LETTERED.format(question, *options[4 - turns :], *options[: 4 - turns]) for turns in range(4)]
    letters = [model.tokenizer.encode(f"Answer: {letter}", add_special_tokens=False)[-1] for letter in "ABCD"]
    logits = all_logits(model, [model.encode(prompt) for prompt in prompts])
    return np.array([-row[-1].log_softmax(dim=-1)[letters].numpy() for row in logits])


def option_nats(model: Loaded, question: str, options: list[str]) -> np.ndarray:  # (option,)
    """The cost of each option's own text, after a prompt that lists none of them."""
    prompt = UNLETTERED.format(question)
    start, texts = len(model.encode(prompt)), [model.encode(f"{prompt} {option}") for option in options]
    pairs = zip(all_logits(model, texts), texts, strict=True)
    return np.array([token_nats(logits, ids)[start - 1 :].sum().numpy() for logits, ids in pairs])


def measure_exam(model: Loaded, limit: int | None) -> dict[str, Any]:
    bank = read_json(QUESTIONS, 1)["questions"]
    scores = [
        [score(model, item["question"], item["options"]) for score in (letter_nats, option_nats)]
        for item in tqdm(bank[:limit], unit="question", leave=False, disable=None)
    ]
    return {
        "lettered_prompt": LETTERED,
        "unlettered_prompt": UNLETTERED,
        "questions": bank,
        "letter_nats": np.array([letters for letters, _ in scores]),
        "option_nats": np.array([options for _, options in scores]),
    }

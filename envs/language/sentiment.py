"""Film reviews, judged by a learned model."""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from .._errors import BadInput
from .._pretrained import find_model, load_model
from .task import TextTask

_SUBJECTS = ("The film", "The plot", "The acting", "The ending", "The music", "The script", "This sequel")
_VERBS = ("was", "is", "felt", "seemed", "left me", "turned out", "made me", "could have been", "had")
_OPENINGS = [" ".join(words) for words in product(_SUBJECTS, _VERBS)]


class Sentiment(TextTask):
    """The prompt opens a review. The reward is the judge's probability that the whole text is positive."""

    def __init__(self, judge: str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english") -> None:
        super().__init__()
        self._judge, self._tokenizer = _load(*find_model(str(judge)))
        labels = {name.lower(): number for name, number in self._judge.config.label2id.items()}
        if "positive" not in labels:
            raise BadInput(f"The judge {judge} has no label POSITIVE. Its labels are {', '.join(labels)}.")
        self._positive = labels["positive"]

    def problem(self, rng: np.random.Generator, held_out: bool) -> tuple[str, str]:
        openings = [text for number, text in enumerate(_OPENINGS) if (number % 4 == 0) == held_out]
        opening = openings[rng.integers(len(openings))]
        return opening, opening

    def reward(self, completion: str, answer: str) -> float:
        logits = self._judge(**self._tokenizer(answer + completion, return_tensors="pt", truncation=True))[0]
        return float(logits[0].softmax(-1)[self._positive])


@lru_cache(maxsize=1)  # A run makes several environments.
def _load(folder: str, _revision: str) -> tuple[Any, Any]:
    return load_model(folder, "AutoModelForSequenceClassification")

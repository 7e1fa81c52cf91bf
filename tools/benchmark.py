"""Time the book's algorithms against libraries that do the same job, and time its pages. Needs an idle machine."""

import time
from collections.abc import Callable

from nltk.lm import KneserNeyInterpolated
from nltk.util import everygrams
from tabulate import tabulate
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from lab.publish import cache
from lab.publish.pages import all_pages
from lab.publish.runner import run_pages
from lab.text.bpe import learn_merges
from lab.text.corpus import read_corpus, split_text
from lab.text.ngram_table import NgramTable, Vocabulary
from lab.text.smoothing import kneser_ney

Row = tuple[str, str, str, bool]
NLTK_SAMPLE = 200  # characters scored; the whole held-out text would take it hours


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The best of several runs, which is the least disturbed."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def bpe(training: str) -> Row:
    def library() -> None:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=8256, initial_alphabet=alphabet, show_progress=False)
        tokenizer.train_from_iterator([training], trainer)  # one string, so that both see the same pre-tokens

    ours, theirs = seconds(lambda: learn_merges(training, 8000)), seconds(library)
    measured = f"{ours:.2f} s against {theirs:.2f} s: {ours / theirs:.2f} times"
    return "8,000 BPE merges, against `tokenizers`", "at most 1.5 times", measured, ours <= 1.5 * theirs


def kneser_ney_six_gram(training: str, held_out: str) -> Row:
    def fit_and_score() -> None:
        vocabulary = Vocabulary(training)
        table = NgramTable(vocabulary.encode(training), len(vocabulary), max_order=6)
        kneser_ney(table.look_up(vocabulary.encode(held_out)), order=6)

    model = KneserNeyInterpolated(6)
    fitting = seconds(lambda: model.fit([everygrams(training, max_len=6)], training), repeats=1)
    places = range(5, len(held_out), len(held_out) // NLTK_SAMPLE)
    scoring = seconds(lambda: [model.score(held_out[t], tuple(held_out[t - 5 : t])) for t in places], repeats=1)
    ours, theirs = seconds(fit_and_score), fitting + scoring * len(held_out) / len(places)
    measured = f"{ours:.2f} s against an estimated {theirs:,.0f} s: {theirs / ours:,.0f} times"
    return "Kneser-Ney 6-gram, against `nltk.lm`", "1,000 times faster", measured, theirs >= 1000 * ours


def pages() -> list[Row]:
    rows, times = [], []
    for page in all_pages():  # one at a time, so that each has a core to itself
        cache.entry_path(page).unlink(missing_ok=True)
        run = run_pages([page], "check")[page]
        gigabytes = (run.peak_bytes or 0) / 1e9
        times.append(run.seconds)
        limit = 10 if page.name == "formula-sheet" else 60
        rows.append(
            (
                page.name,
                f"{limit} s, 2 GB",
                f"{run.seconds:.0f} s, {gigabytes:.2f} GB",
                run.seconds <= limit and gigabytes <= 2,
            )
        )
    mean = sum(times) / len(times)
    return [*rows, ("mean of the pages", "30 s", f"{mean:.0f} s", mean <= 30)]


def main() -> None:
    training, held_out = split_text(read_corpus(), 0.9)
    page_rows = pages()  # first, because a kernel's peak memory starts from that of this process
    rows = [bpe(training), kneser_ney_six_gram(training, held_out), *page_rows]
    print(
        tabulate(
            [(*row, "yes" if met else "NO") for *row, met in rows], ["Work", "Target", "Measured", "Met"], "github"
        )
    )


if __name__ == "__main__":
    main()

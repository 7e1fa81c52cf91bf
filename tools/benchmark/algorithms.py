"""Three of the book's algorithms against the libraries that do the same job. Each imports only its own side."""

from measuring import Row, alone, best_seconds

from lab.text.corpus import read_corpus, split_text

MERGES, HASHES = 8000, 256
NLTK_SAMPLE = 200  # characters scored; the whole held-out text would take it about an hour


def texts() -> list[str]:
    return split_text(read_corpus(), 0.9)


def our_bpe() -> float:
    from lab.text.bpe import learn_merges

    training, _ = texts()
    return best_seconds(lambda: learn_merges(training, MERGES))


def their_bpe() -> float:
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    def learn() -> None:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=256 + MERGES, initial_alphabet=alphabet, show_progress=False)
        tokenizer.train_from_iterator([training], trainer)  # one string, so that both see the same pre-tokens

    training, _ = texts()
    return best_seconds(learn)


def our_kneser_ney() -> float:
    from lab.text.ngram_table import NgramTable, Vocabulary
    from lab.text.smoothing import kneser_ney

    def fit_and_score() -> None:
        vocabulary = Vocabulary(training)
        table = NgramTable(vocabulary.encode(training), len(vocabulary), max_order=6)
        kneser_ney(table.look_up(vocabulary.encode(held_out)), order=6)

    training, held_out = texts()
    return best_seconds(fit_and_score)


def their_kneser_ney() -> float:
    from nltk.lm import KneserNeyInterpolated
    from nltk.util import everygrams

    (training, held_out), model = texts(), KneserNeyInterpolated(6)
    fitting = best_seconds(lambda: model.fit([everygrams(training, max_len=6)], training), repeats=1)
    places = range(5, len(held_out), len(held_out) // NLTK_SAMPLE)
    scoring = best_seconds(lambda: [model.score(held_out[t], tuple(held_out[t - 5 : t])) for t in places], repeats=1)
    return fitting + scoring * len(held_out) / len(places)


def shingled_passages() -> list[set[str]]:
    from lab.text.minhash import shingles

    words = read_corpus().split()
    return [shingles(" ".join(words[start : start + 80])) for start in range(0, len(words) - 79, 80)]


def our_minhash() -> float:
    import numpy as np

    from lab.text.minhash import MinHasher

    documents = shingled_passages()
    return best_seconds(lambda: list(map(MinHasher(HASHES, np.random.default_rng(0)).signature, documents)))


def their_minhash() -> float:
    from datasketch import MinHash

    documents = shingled_passages()  # `bulk` is its fastest route, and both sides start from strings
    return best_seconds(lambda: MinHash.bulk(([s.encode() for s in each] for each in documents), num_perm=HASHES))


def rows() -> list[Row]:
    found = []
    for work, ours, theirs, library, least_speed_up, target in [
        (f"{MERGES:,} BPE merges", our_bpe, their_bpe, "`tokenizers`", 1 / 1.5, "at most 1.5 times as long"),
        ("Kneser–Ney 6-gram", our_kneser_ney, their_kneser_ney, "`nltk.lm`, estimated", 1000, "1,000 times as fast"),
        ("MinHash signatures", our_minhash, their_minhash, "`datasketch`", 1, "faster"),
    ]:
        mine, rival = alone(ours), alone(theirs)
        speed_up = rival.seconds / mine.seconds
        outcome = f"{1 / speed_up:.2f} times as long" if speed_up < 1 else f"{speed_up:,.1f} times as fast"
        found.append(Row(work, str(mine), f"{library}: {rival}", outcome, target, speed_up >= least_speed_up))
    return found

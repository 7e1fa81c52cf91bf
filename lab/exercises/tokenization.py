"""Checkers for the exercises on tokenizers."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_decode(decode: Callable[[list[int], list[tuple[int, int]]], str]) -> None:
    merges = [(105, 110), (256, 103), (107, 257)]  # in, ing, king
    cases = [
        Case(([104, 105], []), "hi", "ids below 256 are bytes"),
        Case(([115, 256], merges), "sin", "the first merge makes id 256"),
        Case(([258, 115], merges), "kings", "the halves of a merge can be merges themselves"),
        Case(([99, 97, 102, 195, 169], []), "café", "join all the bytes first, and decode them once"),
        Case(([], merges), ""),
    ]
    print(verdict(decode, cases))


def check_longest_first(longest_first: Callable[[str, set[str]], list[str]]) -> None:
    pieces = {*"abcdegiknsr", "in", "ing", "king", "ab", "abc", "cde"}
    cases = [
        Case(("sea", pieces), ["s", "e", "a"]),
        Case(("ring", pieces), ["r", "ing"], "try the longest prefix first, not the shortest"),
        Case(("kings", pieces), ["king", "s"], "'ki' is not a piece, but a longer prefix is"),
        Case(("abcde", pieces), ["abc", "d", "e"], "work from the left and never go back, even to save a piece"),
        Case(("", pieces), []),
    ]
    print(verdict(longest_first, cases))

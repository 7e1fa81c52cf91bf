"""Checkers for the exercises on parsing."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_is_projective(is_projective: Callable[[list[int]], bool]) -> None:
    cases = [
        Case(([2, 0, 2],), True, "arcs that share an end do not cross"),
        Case(([3, 3, 0],), True, "nor does one that lies inside another"),
        Case(([0, 4, 1, 1],), False, "two arcs cross if just one end of one lies strictly inside the other"),
        Case(([3, 0, 2],), False, "count the root's arc too, from position 0"),
    ]
    print(verdict(is_projective, cases))


def check_tagged_spans(tagged_spans: Callable[[list[str]], list[tuple[int, int]]]) -> None:
    cases = [
        Case((["O", "B", "I", "O"],), [(1, 3)], "a span is (start, end), with the end left out, as in a slice"),
        Case((["B", "B", "I", "O"],), [(0, 1), (1, 3)], "a B starts a new span even straight after another"),
        Case((["O", "B"],), [(1, 2)], "a span may run to the end of the sentence"),
    ]
    print(verdict(tagged_spans, cases))

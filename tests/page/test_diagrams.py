from itertools import combinations

import matplotlib.pyplot as plt

from lab.page.diagrams import label_points


def test_labels_keep_clear_of_each_other_and_of_lines():
    figure, axes = plt.subplots(figsize=(4, 4))
    axes.set(xlim=(0, 1), ylim=(0, 1))
    (line,) = axes.plot([0.3, 0.9], [0.2, 0.2])
    texts = ["capulet", "nurse", "juliet", "on the line"]
    label_points(axes, [(0.3, 0.7), (0.4, 0.7), (0.5, 0.7), (0.3, 0.2)], texts, ["black"] * 4)
    boxes = [text.get_window_extent() for text in axes.texts]
    assert [text.get_text() for text in axes.texts] == texts
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert not any(line.get_path().transformed(axes.transData).intersects_bbox(box, filled=False) for box in boxes)
    plt.close(figure)

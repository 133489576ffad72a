"""What word vectors say of a learnt text, by centroids that lack it and its copies."""

from textbayes.arrays import Floats, Floats2D, Ids, Ids2D
from textbayes.jit.compiling import helper, kernel
from textbayes.text.weighting import damping
from textbayes.tuning.families import PARAMETERS
from textbayes.tuning.leave_out import LeftOutScores
from textbayes.tuning.remainder import Groups
from textbayes.vectors.centroids import Centroids, add_scaled, score_without


@helper
def _take_group(groups: Groups, group: int, texts: Ids, tokens: Ids, taken: Floats) -> None:
    for text in range(groups.first_texts[group], groups.first_texts[group + 1]):
        for entry in range(groups.first_entries[text], groups.first_entries[text + 1]):
            copies = groups.copies[entry]
            each = max(int(damping(tokens[text]) * (groups.weights[entry] / copies) + 0.5), 1)
            add_scaled(texts[text], float(copies * each), taken[groups.labels[entry]])
            add_scaled(texts[text], float(copies * each), taken[len(taken) - 1])


@kernel
def leave_vectors_out(
    centroids: Centroids,
    texts: Ids2D,
    tokens: Ids,
    groups: Groups,
    taken: Floats2D,
    whole: Floats,
    out: LeftOutScores,
) -> None:
    """Add to the cases that `leave_out` has scored.

    `taken` is zeros, by class and then for their sum. `whole` is its row for all texts.
    """
    first_entries = groups.first_entries
    for group in range(len(groups.first_texts) - 1):
        first, last = groups.first_texts[group], groups.first_texts[group + 1]
        _take_group(groups, group, texts, tokens, taken)
        for text in range(first, last):
            for case in groups.cases[first_entries[text] : first_entries[text + 1]]:
                own = 0.0
                for place in range(out.candidates.shape[1] * (case >= 0)):
                    label = out.candidates[case, place]
                    score = score_without(centroids, label, taken[label], whole, texts[text])
                    if place:
                        out.leads[case, place - 1, PARAMETERS] = out.values[case] * (score - own)
                    else:
                        own = score
        for label in groups.labels[first_entries[first] : first_entries[last]]:
            for index in range(len(whole)):
                taken[label, index] = taken[len(taken) - 1, index] = 0

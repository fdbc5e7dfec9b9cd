"""One alignment from those of the two directions, by grow-diag-final-and (Koehn et al., 2005)."""

from typing import NamedTuple

import numpy as np

from nbest.compute.arrays import Ints
from nbest.compute.kernels import kernel
from nbest.ibm.hmm import UNALIGNED, Links

_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
_IN_UNION, _CHOSEN = 1, 2


class Alignment(NamedTuple):
    """(links,) each: the places of the two linked tokens in the whole corpus, sentence by sentence."""

    source: Ints
    target: Ints


def symmetrize(links: Links, source_offsets: Ints, target_offsets: Ints) -> Alignment:
    source, target = np.empty((2, len(links.of_source) + len(links.of_target)), np.int32)
    count = _symmetrize(*links, source_offsets, target_offsets, source, target)
    return Alignment(source[:count].copy(), target[:count].copy())


@kernel
def _symmetrize(
    of_target: Ints, of_source: Ints, source_offsets: Ints, target_offsets: Ints, sources: Ints, targets: Ints
) -> int:
    count = 0
    for line in range(len(source_offsets) - 1):
        source, target = source_offsets[line], target_offsets[line]
        n, m = source_offsets[line + 1] - source, target_offsets[line + 1] - target
        cells = np.zeros((m, n), np.uint8)
        source_linked, target_linked = np.zeros(n, np.uint8), np.zeros(m, np.uint8)
        for i in range(n):
            if of_source[source + i] != UNALIGNED:
                cells[of_source[source + i], i] = _IN_UNION
        for j in range(m):
            i = of_target[target + j]
            if i != UNALIGNED:
                cells[j, i] += 1
                if cells[j, i] == _CHOSEN:
                    source_linked[i] = target_linked[j] = 1
        growing = True
        while growing:
            growing = False
            for j in range(m):
                for i in range(n):
                    if cells[j, i] != _CHOSEN:
                        continue
                    for down, right in _NEIGHBOURS:
                        y, x = j + down, i + right
                        is_candidate = 0 <= y < m and 0 <= x < n and cells[y, x] == _IN_UNION
                        if is_candidate and not (source_linked[x] and target_linked[y]):
                            cells[y, x], source_linked[x], target_linked[y], growing = _CHOSEN, 1, 1, True
        for j in range(m):
            i = of_target[target + j]
            if i != UNALIGNED and not source_linked[i] and not target_linked[j]:
                cells[j, i], source_linked[i], target_linked[j] = _CHOSEN, 1, 1
        for i in range(n):
            j = of_source[source + i]
            if j != UNALIGNED and not source_linked[i] and not target_linked[j]:
                cells[j, i], source_linked[i], target_linked[j] = _CHOSEN, 1, 1
        for j in range(m):
            for i in range(n):
                if cells[j, i] == _CHOSEN:
                    sources[count], targets[count] = source + i, target + j
                    count += 1
    return count

"""A binary heap for kernels, with the highest priority first. It is two arrays: priorities, and the item of each."""

from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import inlined


@inlined
def sift_down(priorities: Floats, items: Ints, size: int, place: int, priority: float, item: int) -> None:
    """Put the item in this place, or below it."""
    child = 2 * place + 1
    while child < size:
        if child + 1 < size:
            child += priorities[child + 1] > priorities[child]
        if priorities[child] <= priority:
            break
        priorities[place], items[place] = priorities[child], items[child]
        place, child = child, 2 * child + 1
    priorities[place], items[place] = priority, item


@inlined
def heapify(priorities: Floats, items: Ints, size: int) -> None:
    for place in range(size // 2 - 1, -1, -1):
        sift_down(priorities, items, size, place, priorities[place], items[place])


@inlined
def drop_first(priorities: Floats, items: Ints, size: int) -> int:
    """Return the new size."""
    sift_down(priorities, items, size - 1, 0, priorities[size - 1], items[size - 1])
    return size - 1


@inlined
def push(priorities: Floats, items: Ints, size: int, priority: float, item: int) -> int:
    """Return the new size."""
    place = size
    while place and priorities[(place - 1) // 2] < priority:
        priorities[place], items[place] = priorities[(place - 1) // 2], items[(place - 1) // 2]
        place = (place - 1) // 2
    priorities[place], items[place] = priority, item
    return size + 1

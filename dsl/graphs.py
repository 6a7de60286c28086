"""Walks over who uses whom. None recurses, as a spec may chain thousands of definitions."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

N = TypeVar("N", bound=Hashable)


def reachable(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> list[N]:
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def components(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> list[list[N]]:
    """The strongly connected components, each after all that it reaches (Tarjan's method)."""
    done: list[list[N]] = []
    stack: list[N] = []
    low: dict[N, float] = {}
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        stack.append(root)
        path = [(root, 0, iter(successors(root)))]
        while path:
            node, height, rest = path[-1]
            for successor in rest:
                if successor not in low:
                    low[successor] = len(stack)
                    path.append((successor, len(stack), iter(successors(successor))))
                    stack.append(successor)
                    break
                low[node] = min(low[node], low[successor])
            else:
                path.pop()
                if low[node] == height:
                    done.append(stack[height:])
                    del stack[height:]
                    low.update(dict.fromkeys(done[-1], float("inf")))
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
    return done


def is_cycle(component: list[N], successors: Callable[[N], Iterable[N]]) -> bool:
    return len(component) > 1 or component[0] in successors(component[0])


def cycle_through(start: N, successors: Callable[[N], Iterable[N]]) -> list[N]:
    """A shortest way from `start` back to itself, both ends included; empty if there is none."""
    came_from: dict[N, N] = {}
    queue = deque([start])
    while queue and start not in came_from:
        node = queue.popleft()
        for successor in successors(node):
            if successor not in came_from:
                came_from[successor] = node
                queue.append(successor)
    if start not in came_from:
        return []
    cycle = [start, came_from[start]]
    while cycle[-1] != start:
        cycle.append(came_from[cycle[-1]])
    return cycle[::-1]

"""Decoding a sequence of bouts: the best path, and each step's probabilities.

A class is a run of stages. At each step a path stays in its stage with probability `stay`, or else
moves to the next one; from a class's last stage it moves to the first stage of class j with
probability ``order[class, j]``. A bout's length is thus negative binomial, which makes this a
semi-Markov model, at a cost of O(stages + classes ** 2) a step.

Both functions take `evidence` (n_steps, n_stages), the likelihood of each step in each stage;
`first` (n_classes + 1,), where each class's stages begin; `start` (n_stages,), the probabilities
before the first step; and `change` (n_steps,), a factor on beginning a bout at each step.
"""

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled


@compiled()
def best_path(
    evidence: Array, first: Array, stay: Array, order: Array, start: Array, change: Array
) -> Array:
    """The stage at each step of the most probable path (Viterbi)."""
    n_steps, n_stages = evidence.shape
    came_from = np.zeros((n_steps, n_stages), np.int32)
    best, new = np.zeros(n_stages), np.empty(n_stages)
    for step in range(n_steps):
        largest = 0.0
        for label in range(len(order)):
            for stage in range(first[label], first[label + 1]):
                value, origin = best[stage] * stay[stage] if step else start[stage], stage
                if step and stage > first[label]:
                    rival = best[stage - 1] * (1 - stay[stage - 1])
                    if rival > value:
                        value, origin = rival, stage - 1
                elif step:
                    for other in range(len(order)):
                        last = first[other + 1] - 1
                        rival = best[last] * (1 - stay[last]) * order[other, label] * change[step]
                        if rival > value:
                            value, origin = rival, last
                new[stage], came_from[step, stage] = value * evidence[step, stage], origin
                largest = max(largest, new[stage])
        for stage in range(n_stages):
            best[stage] = new[stage] / largest
    path, stage = np.empty(n_steps, np.int64), 0
    for other in range(n_stages):
        stage = other if best[other] > best[stage] else stage
    for step in range(n_steps - 1, -1, -1):
        path[step], stage = stage, came_from[step, stage]
    return path


@compiled()
def stage_weights(
    evidence: Array, first: Array, stay: Array, order: Array, start: Array, change: Array
) -> Array:
    """Each stage's probability at each step, given all steps, up to a factor for each step."""
    n_steps, n_stages = evidence.shape
    weights = np.empty((n_steps, n_stages))
    for step in range(n_steps):  # forward
        total = 0.0
        for label in range(len(order)):
            for stage in range(first[label], first[label + 1]):
                value = weights[step - 1, stage] * stay[stage] if step else start[stage]
                if step and stage > first[label]:
                    value += weights[step - 1, stage - 1] * (1 - stay[stage - 1])
                elif step:
                    for other in range(len(order)):
                        last = first[other + 1] - 1
                        leaving = weights[step - 1, last] * (1 - stay[last])
                        value += leaving * order[other, label] * change[step]
                weights[step, stage] = value * evidence[step, stage]
                total += weights[step, stage]
        for stage in range(n_stages):
            weights[step, stage] /= total
    ahead, later = np.empty(n_stages), np.empty(n_stages)
    for step in range(n_steps - 1, 0, -1):  # backward
        total = 0.0
        for stage in range(n_stages):
            ahead[stage] = evidence[step, stage] * (later[stage] if step < n_steps - 1 else 1.0)
            total += ahead[stage]
        for label in range(len(order)):
            onward = 0.0
            for other in range(len(order)):
                onward += order[label, other] * ahead[first[other]] * change[step]
            for stage in range(first[label + 1] - 1, first[label] - 1, -1):
                later[stage] = (stay[stage] * ahead[stage] + (1 - stay[stage]) * onward) / total
                weights[step - 1, stage] *= later[stage]
                onward = ahead[stage]
    return weights

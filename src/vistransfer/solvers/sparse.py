"""Sparse codes and dictionaries. Samples and atoms are rows: ``Y ~ codes @ atoms``."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled
from vistransfer.solvers.kernels import row_blocks
from vistransfer.solvers.linalg import row_dots, unit_rows


class Dictionary(NamedTuple):
    """Atoms (n_atoms, d), the samples' codes (n, n_atoms), and the objective after each round."""

    atoms: Array
    codes: Array
    objective: Array


def omp(Y: Array, atoms: Array, n_nonzero: int) -> Array:
    """Codes with at most `n_nonzero` entries, by batch orthogonal matching pursuit.

    Atoms are chosen as if they had unit length, but the codes are those of `atoms` as given. So
    one block of a stacked dictionary codes its own rows on the scale that all blocks share.
    """
    Y, atoms = np.asarray(Y, dtype=np.float64), np.asarray(atoms, dtype=np.float64)
    norms = np.linalg.norm(atoms, axis=1)
    norms[norms <= 1e-8 * norms.max()] = np.inf  # rounding noise must not pass for a direction
    unit = atoms / norms[:, None]
    gram, codes = unit @ unit.T, np.zeros((len(Y), len(atoms)))
    for rows in row_blocks(*codes.shape):
        energy = row_dots(Y[rows], Y[rows])
        _pursue(gram, Y[rows] @ unit.T, energy, int(min(n_nonzero, *atoms.shape)), codes[rows])
    codes /= norms
    return codes


@compiled()
def _pursue(gram: Array, correlations: Array, energy: Array, n_nonzero: int, codes: Array) -> None:
    # Row t of Q holds every atom's product with the t-th orthonormalised chosen atom. The chosen
    # columns of Q are therefore the Cholesky factor of their Gram matrix.
    n_atoms = len(gram)
    Q, z = np.empty((n_nonzero, n_atoms)), np.empty(n_nonzero)
    chosen = np.empty(n_nonzero, dtype=np.int64)
    for i in range(len(codes)):
        left, size = correlations[i], 0
        while size < n_nonzero:
            best, largest = 0, 0.0
            for j in range(n_atoms):
                if abs(left[j]) > largest:
                    best, largest = j, abs(left[j])
            if largest**2 <= 1e-20 * energy[i]:
                break
            for j in range(n_atoms):
                Q[size, j] = gram[best, j]
            for t in range(size):
                overlap = Q[t, best]
                for j in range(n_atoms):
                    Q[size, j] -= overlap * Q[t, j]
            if Q[size, best] < 1e-10:
                break
            scale = 1 / np.sqrt(Q[size, best])
            step = left[best] * scale
            for j in range(n_atoms):
                Q[size, j] *= scale
                left[j] -= step * Q[size, j]
            chosen[size], z[size] = best, step
            size += 1
        for t in range(size - 1, -1, -1):
            for u in range(t + 1, size):
                z[t] -= Q[t, chosen[u]] * z[u]
            z[t] /= Q[t, chosen[t]]
            codes[i, chosen[t]] = z[t]


def initial_atoms(Y: Array, n_atoms: int, random_state: int | None = 0) -> Array:
    """Unit atoms from rows drawn at random, and from mixtures of rows if those are too few."""
    rng = np.random.default_rng(random_state)
    drawn = Y[rng.permutation(len(Y))[:n_atoms]]
    mixtures = rng.exponential(size=(n_atoms - len(drawn), len(drawn))) ** 4 @ drawn
    return unit_rows(np.vstack([drawn, mixtures]))


def ksvd(
    Y: Array,
    n_atoms: int,
    n_nonzero: int,
    *,
    n_rounds: int = 20,
    start: Array | None = None,
    random_state: int | None = 0,
) -> Dictionary:
    """Minimise ``|Y - codes @ atoms|^2`` over unit atoms and codes of `n_nonzero` entries.

    K-SVD (Aharon, Elad and Bruckstein 2006) with one power step an atom. The error never rises.
    `start` gives the first atoms; by default they are rows of Y, so sort Y if order is arbitrary.
    """
    Y = np.ascontiguousarray(Y, dtype=np.float64)
    first = initial_atoms(Y, n_atoms, random_state) if start is None else unit_rows(start)
    atoms = np.ascontiguousarray(first, dtype=np.float64)
    codes, residual, errors = np.zeros((len(Y), len(atoms))), Y.copy(), []
    for done in range(n_rounds):
        if done:
            _replace_idle_atoms(atoms, codes, residual, Y)
        fresh = omp(Y, atoms, n_nonzero)
        left = Y - fresh @ atoms
        better = row_dots(left, left) <= row_dots(residual, residual)  # greed can do worse
        codes[better], residual[better] = fresh[better], left[better]
        _update_atoms(atoms, codes, residual)
        errors.append(np.vdot(residual, residual))
    return Dictionary(atoms, codes if n_rounds else omp(Y, atoms, n_nonzero), np.array(errors))


def _replace_idle_atoms(atoms: Array, codes: Array, residual: Array, Y: Array) -> None:
    """Fold each duplicate atom into its twin, and restart unused ones at the worst-fitted rows."""
    overlaps = np.triu(atoms @ atoms.T, 1)
    for kept, twin in np.argwhere(np.abs(overlaps) > 1 - 1e-12):
        codes[:, kept] += np.sign(overlaps[kept, twin]) * codes[:, twin]
        codes[:, twin] = 0
    errors = row_dots(residual, residual)
    idle = np.flatnonzero(~codes.any(axis=0))
    worst = np.argsort(-errors, kind="stable")
    worst = worst[errors[worst] > 1e-12 * row_dots(Y, Y)[worst]][: len(idle)]
    atoms[idle[: len(worst)]] = unit_rows(Y[worst])


@compiled(fastmath=True)
def _update_atoms(atoms: Array, codes: Array, residual: Array) -> None:
    width = atoms.shape[1]
    direction, users = np.empty(width), np.empty(len(codes), dtype=np.int64)
    for j in range(len(atoms)):
        n_users, length = 0, 0.0
        for f in range(width):
            direction[f] = 0.0
        for i in range(len(codes)):
            code = codes[i, j]
            if code != 0:
                users[n_users] = i
                n_users += 1
                for f in range(width):
                    residual[i, f] += code * atoms[j, f]
                    direction[f] += code * residual[i, f]
        for f in range(width):
            length += direction[f] ** 2
        if length > 0:
            for f in range(width):
                atoms[j, f] = direction[f] / np.sqrt(length)
        for user in range(n_users):
            i, code = users[user], 0.0
            for f in range(width):
                code += residual[i, f] * atoms[j, f]
            for f in range(width):
                residual[i, f] -= code * atoms[j, f]
            codes[i, j] = code


def stacked_ksvd(
    blocks: Sequence[Array],
    weights: Sequence[float],
    n_atoms: int,
    n_nonzero: int,
    *,
    n_rounds: int = 20,
    start: Sequence[Array] | None = None,
    random_state: int | None = 0,
) -> tuple[list[Array], Dictionary]:
    """Minimise ``sum_b weights[b] |blocks[b] - codes @ atoms[b]|^2`` with shared sparse codes.

    Returns each block's atoms, which `omp` takes as they are, and the K-SVD of the whole stack.
    A block of weight 0 steers nothing; its atoms are the least-squares fit on the codes.
    """
    roots = np.sqrt(weights)

    def stack(parts: Sequence[Array]) -> Array:
        return np.hstack([root * part for root, part in zip(roots, parts, strict=True)])

    whole = ksvd(
        stack(blocks),
        n_atoms,
        n_nonzero,
        n_rounds=n_rounds,
        start=None if start is None else stack(start),
        random_state=random_state,
    )
    parts = np.split(whole.atoms, np.cumsum([block.shape[1] for block in blocks])[:-1], axis=1)
    atoms = [
        part / root if root else np.linalg.lstsq(whole.codes, block)[0]
        for part, root, block in zip(parts, roots, blocks, strict=True)
    ]
    return atoms, whole


def lasso_codes(
    Y: Array,
    atoms: Array,
    penalty: float,
    *,
    non_negative: bool = False,
    start: Array | None = None,
    max_sweeps: int = 1000,
    tol: float = 1e-6,
) -> Array:
    """Minimise ``|y - code @ atoms|^2 + penalty * sum|code|`` for each row, by coordinates.

    A row stops when a sweep moves no entry by more than `tol` times the row's length.
    """
    Y, atoms = np.asarray(Y, dtype=np.float64), np.asarray(atoms, dtype=np.float64)
    gram = atoms @ atoms.T
    codes = np.zeros((len(Y), len(atoms))) if start is None else np.array(start, order="C")
    for rows in row_blocks(*codes.shape):
        left = (Y[rows] if start is None else Y[rows] - codes[rows] @ atoms) @ atoms.T
        limits = tol * np.linalg.norm(Y[rows], axis=1)
        _descend(gram, left, codes[rows], penalty / 2, bool(non_negative), int(max_sweeps), limits)
    return codes


@compiled(fastmath=True)
def _descend(
    gram: Array,
    correlations: Array,
    codes: Array,
    cut: float,
    non_negative: bool,
    max_sweeps: int,
    limits: Array,
) -> None:
    for i in range(len(codes)):
        left, code = correlations[i], codes[i]
        for _ in range(max_sweeps):
            largest = 0.0
            for j in range(len(gram)):
                if code[j] == 0 and abs(left[j]) <= cut:
                    continue
                pull, new = left[j] + gram[j, j] * code[j], 0.0
                if pull > cut and gram[j, j] > 0:
                    new = (pull - cut) / gram[j, j]
                elif pull < -cut and gram[j, j] > 0 and not non_negative:
                    new = (pull + cut) / gram[j, j]
                step = new - code[j]
                if step != 0:
                    code[j], largest = new, max(largest, abs(step))
                    for other in range(len(gram)):
                        left[other] -= step * gram[j, other]
            if largest <= limits[i]:
                break


def learn_lasso_dictionary(
    Y: Array,
    n_atoms: int,
    penalty: float,
    *,
    non_negative: bool = False,
    n_rounds: int = 20,
    random_state: int | None = 0,
) -> Dictionary:
    """Minimise ``|Y - codes @ atoms|^2 + penalty * sum|codes|`` over atoms of length at most 1.

    `non_negative` constrains both the codes and the atoms. The objective never rises.
    """
    Y = np.asarray(Y, dtype=np.float64)
    floor = 0 if non_negative else -np.inf
    atoms = np.maximum(initial_atoms(Y, n_atoms, random_state), floor)
    codes, objective = np.zeros((len(Y), n_atoms)), []
    for _ in range(n_rounds):
        # The atoms are about to move, so exact codes would be wasted.
        codes = lasso_codes(
            Y, atoms, penalty, non_negative=non_negative, start=codes, max_sweeps=20, tol=1e-3
        )
        A, B = codes.T @ codes, codes.T @ Y
        for j in np.flatnonzero(np.diag(A)):
            atom = np.maximum(atoms[j] + (B[j] - A[j] @ atoms) / A[j, j], floor)
            atoms[j] = atom / max(np.linalg.norm(atom), 1.0)
        objective.append(np.sum((Y - codes @ atoms) ** 2) + penalty * np.abs(codes).sum())
    return Dictionary(atoms, codes, np.array(objective))

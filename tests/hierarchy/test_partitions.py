import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score as agreement

from eigenrisk.hierarchy.partitions import reassigned, sign_clusters

TRUTH = np.arange(40) % 4


def planted(seed, strength):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(150, 40)) + strength * rng.normal(size=(150, 4))[:, TRUTH] + rng.normal(size=(150, 1))
    return zscore(values, ddof=1)


def objective(z, codes):
    return sum(np.linalg.norm(z[:, codes == group], 2) ** 2 for group in set(codes))


@given(st.integers(0, 99), st.integers(1, 40))
def test_reassignment_never_explains_less_nor_empties_a_group(seed, count):
    z, start = planted(seed, 0.5), np.random.default_rng(seed).permutation(40) % count
    end = reassigned(z, start)
    assert set(end) == set(start)
    assert objective(z, end) >= objective(z, start) - 1e-9


def test_reassignment_brings_strays_home():
    start = TRUTH.copy()
    start[:6] = (start[:6] + 1) % 4
    assert reassigned(planted(0, 1), start).tolist() == TRUTH.tolist()


def test_sign_clusters_are_the_orthants():
    z = planted(0, 0.1)
    signs = np.linalg.eigh(np.corrcoef(z.T))[1][:, [-2, -3]] > 0
    halves, thirds, quarters = sign_clusters(z, (2, 3, 4))
    assert agreement(halves, signs[:, 0]) == 1
    assert len(set(thirds)) == 3
    assert agreement(quarters, signs @ [1, 2]) == 1

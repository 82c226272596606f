"""Pools read from a table in parts, against the whole table."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from ringpool.survey.pool import split_pools
from ringpool.tables.rows import ROWS_PER_BATCH


def random_table(rng, size):
    rows = pd.DataFrame(
        {
            "pool": rng.choice(["b", "a"], size),
            "method": rng.choice(["pca", "adi"], size),
            "target": rng.choice([f"star {n}" for n in range(11)], size),
            "epoch": rng.choice(["", "2020"], size),
            "realization": rng.choice(["science", "reversed"], size),
            "separation_fwhm": rng.integers(2, 5, size),
        }
    )
    peaks = rows.drop_duplicates(["pool", "method", "target", "epoch"])
    rows = pd.concat([rows, peaks.assign(realization="best_peak", separation_fwhm=0)])
    values = {name: rng.random(len(rows)) for name in ("statistic", "student_t_p")}
    return rows.assign(**values, kind="", fwhm_mas=1.0, pixel_scale_mas=1.0)


def assert_holds(pool, rows):
    peaks = rows[rows.separation_fwhm == 0]
    assert pool.n_frames == len(peaks)
    others = peaks.student_t_p[peaks.target != "star 3"]
    assert sorted(pool.best_peaks_of_others("star 3")) == sorted(others)
    rings = dict(list(rows[rows.separation_fwhm > 0].groupby("separation_fwhm")))
    assert list(pool.tails) == list(rings)
    for number, ring in rings.items():
        tail, ring = pool.tails[number], ring.sort_values("statistic", ascending=False)
        assert tail.samples.tolist() == ring.statistic.tolist()
        assert pool.targets[tail.stars].tolist() == ring.target.tolist()
        science = ring.student_t_p[ring.realization == "science"]
        assert sorted(pool.science("student_t_p")[number]) == sorted(science)
        assert pool.columns(number)["n_frames"] == ring.groupby(["target", "epoch"]).ngroups


@pytest.mark.parametrize("seed", range(4))
def test_any_order_and_any_cuts_give_the_same_pools_and_halves(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, 30 * 3**seed).sample(frac=1, random_state=seed)
    cuts = [0, *np.sort(rng.integers(len(table), size=6)), len(table)]
    pools = split_pools(table.iloc[start:end] for start, end in pairwise(cuts))
    for pool, (key, rows) in zip(pools, table.groupby(["pool", "method"]), strict=True):
        assert (pool.label, pool.method) == key
        assert_holds(pool, rows)
        for fold in (0, 1):
            stars = sorted(set(rows.target))[fold::2]
            assert_holds(pool.half(fold), rows[rows.target.isin(stars)])


def test_a_ring_longer_than_a_batch_has_one_fpf_for_each_sample():
    table = random_table(np.random.default_rng(0), 2 * ROWS_PER_BATCH + 7)
    table = table.assign(pool="a", method="pca", separation_fwhm=2 * (table.separation_fwhm > 0))
    (pool,) = split_pools([table])
    fpf = pd.concat(pd.DataFrame(columns) for _, columns in pool.fpf_rows())
    samples = np.sort(table.statistic[table.separation_fwhm > 0])
    assert fpf.threshold.tolist() == samples.tolist()
    assert fpf.fpf.tolist() == (np.arange(len(samples), 0, -1) / len(samples)).tolist()

from dataclasses import replace

import numpy as np
import pytest
from reports import analysed

import ringpool
from ringpool.figures.curves import components_figure, contrast_figure


def test_the_contrast_curves_are_those_of_the_table():
    result, _ = analysed(0)
    table = ringpool.pool_survey({"A": result})["contrast"]
    lines = {line.get_label(): line for line in contrast_figure("A", result).axes[0].lines}
    for sigma, rows in table.groupby("sigma"):
        for label, column in (("uncorrected", ""), ("small-sample corrected", "_corrected")):
            drawn = lines[f"{sigma:.0f}σ, {label}"].get_xydata()
            expected = rows[["separation_mas", f"delta_mag{column}"]].to_numpy()
            assert drawn == pytest.approx(expected, nan_ok=True)


def test_an_empty_ring_leaves_a_gap_and_the_chosen_counts_are_marked():
    result, _ = analysed(0)
    result = replace(result, rings=result.rings[:1] + result.rings[2:])
    curve = contrast_figure("A", result).axes[0].lines[1].get_ydata()
    assert np.isnan(curve).tolist() == [False, True, False, False]
    axes = components_figure("A", result).axes[0]
    counts = [int(label.get_text()) for label in axes.get_yticklabels()]
    marked = {x: counts[int(y)] for x, y in axes.lines[0].get_xydata()}
    assert marked == {ring.separation_fwhm: ring.components for ring in result.rings}


def test_an_inner_ring_may_allow_fewer_components_than_an_outer_one_chooses():
    result, _ = analysed(0)
    inner, *middle, outer = result.rings
    inner = replace(inner, relative_snr={3: 1.0}, components=3)
    result = replace(result, rings=(inner, *middle, replace(outer, components=5)))
    axes = components_figure("A", result).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["3", "5"]
    assert np.argwhere(axes.images[0].get_array().mask).tolist() == [[1, 0]]
    assert axes.lines[0].get_ydata()[[0, -1]].tolist() == [0, 1]

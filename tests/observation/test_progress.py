import numpy as np
import pytest
from scenes import drawn

from ringpool.engine import blocks
from ringpool.observation.coverage import Coverage
from ringpool.observation.ladder import plan_ladders
from ringpool.observation.reduce import method_for_injections, reduce_hemisphere
from ringpool.observation.rings import hemisphere_sums
from ringpool.observation.setup import lay_out
from ringpool.settings import Settings


def assert_rises_to_one(shares):
    assert len(shares) > 3 and (np.diff([0, *shares]) > 0).all() and shares[-1] == 1


@pytest.mark.parametrize("name", ["pca", "matched_filter"])
def test_long_steps_report_how_far_they_have_come(name, monkeypatch):
    monkeypatch.setattr(blocks, "_VALUES_PER_BLOCK", 100_000)
    hemisphere, settings = drawn(size=51, planets=[(16, 40, 1e-3)]), Settings()
    fitting, reducing, piloting = [], [], []
    layout = lay_out([hemisphere], [(160, 40)], settings, fitting.append)
    shared = hemisphere, layout.field, layout.planets, name, settings
    reduction = reduce_hemisphere(*shared, reducing.append)
    cover = Coverage(layout.field, [reduction.coverage] * 2)
    shares = [hemisphere_sums(reduction, [reduction], cover)] * 2
    methods = [method_for_injections(*shared)] * 2
    plan_ladders(methods, shares, cover, settings.injections, piloting.append)
    for reported in fitting, reducing, piloting:
        assert_rises_to_one(reported)

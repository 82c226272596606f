"""The whole of ``ringpool run`` with PCA, from start-up to the report, in wall-clock time.

Usage: python benchmarks/survey.py [against_vip] [hundred] [one_core] [growth] [thousand]
"""

import contextlib
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from astropy.io import fits
from command import read_table, run_survey, write_stars
from injections import vip_trial
from measure import least_time, show, simulated

from ringpool.inputs.survey import read_survey
from ringpool.workflow import paths
from ringpool.workflow.plan import Plan
from ringpool.workflow.specs import write_spec

GRID = "mass_mjup,age_myr,Lp\n1,10,14\n80,10,6\n1,100,17\n80,100,9\n"


def against_vip(root):
    """VIP's time is that of one trial, times the trials: it would take hours."""
    for frames, count, app in ((70, 10, True), (300, 2, False)):
        folder = write_stars(root / f"vip{frames}", count, app=app, frames=frames)
        ours_s = run_survey(folder, 1).wall_s
        trials = len(read_table(folder, "injections")) * (3 if app else 1)
        case = f"{count} targets of {frames} frames, {trials} trials, one core"
        for interpolation in ("lanczos4", "bilinear"):
            peer_s = trials * least_time(vip_trial(simulated(frames=frames)[0], interpolation), 3)
            peer = {"peer": f"VIP, {interpolation}", "peer_s": peer_s, "ratio": peer_s / ours_s}
            yield {"case": case, "ours_s": ours_s} | peer
        if app:
            shutil.rmtree(folder / "results")
            both = run_survey(folder, 2)
            peer = {"peer": "one core", "peer_s": ours_s, "ratio": ours_s / both.wall_s}
            yield {
                "case": "the same on two cores",
                "ours_s": both.wall_s,
                "peak_mb": both.peak_mb,
                "total_mb": both.total_mb,
            } | peer


def hundred(root):
    folder = write_stars(root / "hundred", 100, app=True)
    yield _row("100 targets of 3 hemispheres, two cores", run_survey(folder, 2))
    yield _row("the same, nothing changed", run_survey(folder, 2))
    sheet = pd.read_csv(folder / "config/observations.csv")
    sheet.loc[sheet.target == "star 50", "psf_scale"] *= 1.1
    sheet.to_csv(folder / "config/observations.csv", index=False)
    yield _row("the same, one star's psf_scale edited", run_survey(folder, 2))
    # Unlike a scale, this changes the star's noise, and with it the pool.
    for name in sheet.frames[sheet.target == "star 60"]:
        with fits.open(folder / name, memmap=False) as hdus:
            for hdu in hdus:
                hdu.data = hdu.data[5:]
            hdus.writeto(folder / name, overwrite=True)
    yield _row("the same, five frames cut from one star's cubes", run_survey(folder, 2))
    # The pool's size is part of every threshold, so all of its figures are drawn again.
    sheet[sheet.target != "star 7"].to_csv(folder / "config/observations.csv", index=False)
    yield _row("the same, one star removed", run_survey(folder, 2))
    sheet.to_csv(folder / "config/observations.csv", index=False)
    shutil.rmtree(next(folder.glob(f"{paths.WORK}/observations/star_7-*")))
    yield _row("the same, one star added", run_survey(folder, 2))


def one_core(root):
    folder = write_stars(root / "one core", 100, app=True)
    yield _row("100 targets of 3 hemispheres, one core", run_survey(folder, 1))


def growth(root):
    """Small targets, of which a thousand can really be run, and for which overheads count most."""
    for count in (1, 10, 100, 1000):
        small = {"frames": 20, "size_px": 65, "settings": {"mass_models": {"made up": "grid.csv"}}}
        folder = write_stars(root / f"small{count}", count, app=False, **small)
        (folder / "grid.csv").write_text(GRID)
        yield _row(f"{count} targets of 20 x 65 x 65, two cores", run_survey(folder, 2))


def thousand(root):
    """One finished star and 999 copies of its results, whose tables and report are really made."""
    folder = write_stars(root / "thousand", 1, app=True)
    run_survey(folder, 2)
    with contextlib.chdir(folder):
        (first,) = read_survey(folder).observations
        sheet = pd.read_csv("config/observations.csv")
        copies = [
            sheet.assign(target=f"copy {n}", frames=f"{n}/" + sheet.frames) for n in range(999)
        ]
        pd.concat([sheet, *copies]).to_csv("config/observations.csv", index=False)
        for observation in {*read_survey(folder).observations} - {first}:
            names = {first.id: observation.id} | {
                a.id: b.id for a, b in zip(first.rows, observation.rows, strict=True)
            }
            _link_results(names)
        plan = Plan(read_survey(folder), {}, store=write_spec)
        for name in plan.rows:
            plan.prepare({"hemisphere": name})
        for name in plan.observations:
            plan.layout({"observation": name})
        _touch_in_order(plan)
    yield _row("the tables and report of 1,000 finished targets", run_survey(folder, 2))
    yield _row("the same, nothing changed", run_survey(folder, 2))
    yield _row("the same, in one graph as on a cluster", run_survey(folder, 2, "all"))
    folder = folder.rename(root / "moved")
    yield _row("the same, moved to another folder", run_survey(folder, 2))


def _link_results(names):
    old, new = next(iter(names.items()))
    for place in (f"{paths.WORK}/observations", "results/targets"):
        shutil.copytree(f"{place}/{old}", f"{place}/{new}", copy_function=os.link)
        for path in list(Path(place, new).rglob("*")):
            if path.stem in names:
                path.rename(path.with_stem(names[path.stem]))


def _touch_in_order(plan):
    """The copies are links, so touching those of one observation touches all."""
    stages = [paths.HEMISPHERE, paths.LAYOUT, paths.REDUCTION, paths.RING_SUMS, paths.LADDERS]
    stages += [
        paths.INJECTIONS,
        paths.RESULT,
        f"{paths.IMAGES}/.snake*",
        f"{paths.FIGURES}/.snake*",
    ]
    for pattern in stages:
        one = pattern.format(
            observation=next(iter(plan.observations)), hemisphere="*", method="pca"
        )
        for path in Path().glob(one):
            path.touch()


def _row(case, cost):
    memory = {"peak_mb": cost.peak_mb, "total_mb": cost.total_mb}
    return {"case": case, "ours_s": cost.wall_s, "cpu_s": cost.cpu_s} | memory


def run(parts=("against_vip", "hundred", "one_core", "growth", "thousand")):
    with TemporaryDirectory() as root:
        return [row for part in parts for row in globals()[part](Path(root))]


if __name__ == "__main__":
    show(run(*filter(None, [sys.argv[1:]])))

import shutil

import numpy as np
import pytest
from astropy.io import fits
from raw_nights import edit, row

from ringpool.raw.check import raw_problems
from ringpool.raw.plan import make_plan
from ringpool.settings import Settings
from ringpool.settings.raw import Instrument


def test_a_sound_night_has_no_problem(night):
    assert raw_problems(row(), night, Settings()) == []


@pytest.mark.parametrize(
    ("pattern", "cards", "message"),
    [
        ("science_0003*", {"ESO DET DIT": 0.3}, "science_0003.fits differ in exposure time"),
        ("science_0003*", {"ESO ADA PUPILPOS": 210.0}, "differ in rotator offset"),
        ("science_0003*", {"ESO ADA PUPILPOS": None}, "no number under the keyword ESO ADA PUP"),
        ("science_0003*", {"DATE-OBS": "2011-07-20"}, "no date and time under DATE-OBS"),
        ("science_0003*", {"ESO DET NDIT": 3}, "has 9 planes of 3 integrations"),
        ("science_*", {"ESO TEL GEOLON": 70.404}, "degrees from ESO TEL PARANG START"),
        ("science_*", {"ESO TEL ROT ALTAZTRACK": False}, "no ADI sequence"),
        ("psf_*", {"ESO INS OPTI3 ID": "ND_Short"}, "transmission of 'ND_Short'"),
        ("*.fits", {"ESO INS OPTI6 ID": "M_prime"}, "transmission of 'ND_Long'"),
        ("psf_*", {"ESO INS OPTI6 ID": "NB_4.05"}, "differ in filter"),
        ("psf_*", {"ESO INS OPTI3 ID": "APP_coro"}, "taken through the APP"),
        ("psf_*", {"ESO INS PIXSCALE": 0.0547}, "differ in pixel scale"),
        ("psf_*", {"DEC": -40.0}, "different stars"),
    ],
)
def test_a_wrong_header_is_named(night, pattern, cards, message):
    edit(night, pattern, cards)
    (problem,) = raw_problems(row(), night, Settings())
    assert message in problem


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"instrument": "nako"}, "choose from naco, nirc2"),
        ({"frames": "none_*"}, "frames: no file matches"),
        ({"frames": "science_000[27].fits"}, "2 coadds are too few"),
        ({"psf": ""}, "at least fwhm_px"),
        ({"angles": "angles.txt"}, "leave it blank"),
        ({"flats": "small.fits"}, "does not cover the detector window"),
        ({"frames": "*science_*"}, "is one a copy?"),
    ],
)
def test_a_wrong_cell_is_named(night, cells, message):
    fits.writeto(night / "small.fits", np.ones((9, 9)))
    shutil.copy(night / "science_0002.fits", night / "old_science_0002.fits")
    assert message in "\n".join(raw_problems(row(**cells), night, Settings()))


def test_the_config_can_supply_an_unknown_transmission(night):
    edit(night, "psf_*", {"ESO INS OPTI3 ID": "ND_Short"})
    naco = Instrument(transmissions={"ND_Short": {"any": 0.012}})
    assert raw_problems(row(), night, Settings(instruments={"naco": naco})) == []


def test_a_users_transmission_for_any_filter_replaces_the_built_in_one(night):
    naco = Instrument(transmissions={"ND_Long": {"any": 0.035}})
    built_in, own = (make_plan(row(), night, Settings(instruments=i)) for i in ({}, {"naco": naco}))
    assert own.psf_scale == pytest.approx(built_in.psf_scale / 2)


def test_only_the_darks_that_are_used_must_cover_the_frames(night):
    edit(night, "psf_*", pixels=lambda cube: cube[:, :200])
    fits.writeto(night / "dark.fits", *fits.getdata(night / "psf_0001.fits", header=True))
    assert raw_problems(row(darks="dark.fits"), night, Settings()) == []
    edit(night, "dark.fits", {"ESO DET DIT": 0.2})
    (problem,) = raw_problems(row(darks="dark.fits"), night, Settings())
    assert "does not cover the detector window of science_0002.fits" in problem


def test_a_dark_without_an_exposure_time_is_named(night):
    fits.writeto(night / "dark.fits", np.ones((258, 256)))
    (problem,) = raw_problems(row(darks="dark.fits"), night, Settings())
    assert problem == "darks: dark.fits has no number under the keyword ESO DET DIT"

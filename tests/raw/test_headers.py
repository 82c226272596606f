from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits

from ringpool.errors import InputError
from ringpool.inputs.fits import open_image
from ringpool.psf import gaussian_psf, measure_psf
from ringpool.raw.dark_side import find_dark_side
from ringpool.raw.headers import RawFile
from ringpool.raw.instruments import NACO, NIRC2, find_instrument
from ringpool.settings.raw import Calibration, Instrument

KECK = {
    "DATE-OBS": "2016-08-10",
    "UTC": "10:00:00.0",
    "EXPSTART": "10:00:00.0",
    "EXPSTOP": "10:01:00.0",
    "ITIME": 0.5,
    "COADDS": 100,
    "RA": 313.5,
    "DEC": 10.0,
    "PARANG": 0.3,
    "ROTPOSN": 4.43,
    "INSTANGL": 0.7,
    "ROTMODE": "vertical angle",
    "CAMNAME": "narrow",
}


def keck_file(folder, instrument=NIRC2, **changes):
    fits.writeto(folder / "n.fits", np.zeros((8, 8)), fits.Header(KECK | changes), overwrite=True)
    return RawFile(open_image(folder / "n.fits"), instrument)


@pytest.fixture(params=[1, 2, 3, 4])
def real_frame(real_data, request):
    return RawFile(open_image(real_data / f"naco_app/frame{request.param}.fits"), NACO)


def test_real_parallactic_angles_match_the_headers(real_frame):
    ends = real_frame.start_mjd + np.array([0, real_frame.duration_s]) / 86400
    theirs = [real_frame.number(f"ESO TEL PARANG {end}") for end in ("START", "END")]
    assert real_frame.parallactic_deg(ends) == pytest.approx(theirs, abs=0.05)


def test_real_derotation_angles_match_the_world_coordinates(real_frame):
    east, north = real_frame.number("CD1_2"), real_frame.number("CD2_2")
    # The header puts north 180 degrees from the pupil; the calibration puts it at 179.44.
    up_deg = np.degrees(np.arctan2(east, north)) + 0.56
    assert real_frame.angles_deg == pytest.approx([up_deg], abs=0.15)
    assert real_frame.pixel_scale_mas == pytest.approx(27.19)
    assert real_frame.matches(NACO.app)


def test_the_real_dark_side_is_found(real_frame):
    found = find_dark_side(measure_psf(real_frame.hdu.read()))
    assert found == pytest.approx(164, abs=15)


def test_a_round_psf_has_no_dark_side():
    with pytest.raises(InputError, match="no dark side"):
        find_dark_side(gaussian_psf(4.0))


@pytest.mark.parametrize(
    ("day", "ra", "scale", "north"),
    [("2016-08-10", 313.5, 9.971, -0.262), ("2014-08-10", 313.0, 9.952, -0.252)],
)
def test_nirc2_adds_half_the_rotation_of_its_exposure(tmp_path, day, ra, scale, north):
    file = keck_file(tmp_path, **{"DATE-OBS": day, "RA": ra})
    # On the meridian the field turns at the sidereal rate times cos(latitude) / sin(zenith angle).
    turn = 30 * 15.041 / 3600 * np.cos(np.radians(19.825)) / np.sin(np.radians(9.76))
    assert file.angles_deg == pytest.approx([0.3 + 4.43 - 0.7 + north + turn], abs=0.01)
    assert (file.pixel_scale_mas, file.exposure_s) == (scale, 50)


def test_a_julian_date_is_not_taken_for_an_mjd(tmp_path):
    camera = replace(NIRC2, start=("JD",))
    assert keck_file(tmp_path, camera, JD=57610.4).start_mjd == 57610.4
    with pytest.raises(InputError, match=r"n\.fits: JD is 2457610\.9, which is not an MJD"):
        _ = keck_file(tmp_path, camera, JD=2457610.9).start_mjd


def test_position_angle_mode_is_refused(tmp_path):
    with pytest.raises(InputError, match="no ADI sequence: ROTMODE is position angle"):
        _ = keck_file(tmp_path, ROTMODE="position angle").angles_deg


def test_a_users_numbers_replace_only_the_built_in_ones_that_they_name(tmp_path):
    changes = Instrument(calibrations=(Calibration(angle_offset_deg=1.0),))
    file = keck_file(tmp_path, find_instrument("NIRC2", {"nirc2": changes}))
    assert file.rotator_deg == pytest.approx(4.73)
    assert file.pixel_scale_mas == 9.971
    file = keck_file(
        tmp_path, find_instrument("nirc2", {"nirc2": Instrument(pixel_scale_arcsec=1)})
    )
    assert file.pixel_scale_mas == 1000


def test_changes_under_a_misspelt_name_are_not_ignored():
    changes = Instrument(calibrations=(Calibration(angle_offset_deg=-179.0),))
    with pytest.raises(InputError, match=r"instruments\.nako .* naco and nirc2 are built in"):
        find_instrument("naco", {"nako": changes})


def test_an_incomplete_camera_is_told_what_it_lacks():
    with pytest.raises(InputError, match="lacks exposure_s, ra_deg"):
        find_instrument("mine", {"mine": Instrument(start=("MJD-OBS",))})


@pytest.mark.parametrize(("planes", "frames"), [(9, 8), (8, 8), (6, 5)])
def test_the_summary_plane_is_dropped_even_after_frame_loss(night, planes, frames):
    data, header = fits.getdata(night / "science_0002.fits", header=True)
    fits.writeto(night / "cut.fits", data[:planes], header)
    assert len(RawFile(open_image(night / "cut.fits"), NACO).angles_deg) == frames


def test_the_summary_plane_is_dropped_without_a_count_of_integrations(night):
    file = RawFile(open_image(night / "science_0002.fits"), replace(NACO, integrations=None))
    assert (file.n_frames, file.duration_s) == (8, 8 * file.exposure_s)


def test_angles_run_smoothly_through_180_degrees(night):
    data, header = fits.getdata(night / "science_0002.fits", header=True)
    header["DATE-OBS"], header["ESO DET DIT"] = "2011-07-20T05:59:00", 15.0
    header["ESO TEL PARANG START"] = -178.7
    fits.writeto(night / "transit.fits", data, header)
    angles = RawFile(open_image(night / "transit.fits"), NACO).angles_deg
    assert np.diff(angles) == pytest.approx(-0.328, abs=0.002)
    assert angles.mean() % 360 == pytest.approx(180 + 90 - 179.44, abs=0.05)

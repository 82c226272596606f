import pytest

from ringpool.errors import InputError
from ringpool.inputs.config import read_settings
from ringpool.settings import Settings


def read(folder, text, overrides=None):
    (folder / "config.yaml").write_bytes(text.encode())
    return read_settings(folder / "config.yaml", overrides)


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "\ufeffrings:\r\n", "methods: [pca, matched_filter]\t\n"]
)
def test_texts_that_mean_the_defaults(tmp_path, text):
    assert read_settings(tmp_path / "absent.yaml") == Settings()
    assert read(tmp_path, text) == Settings()


def test_values_mean_what_they_look_like(tmp_path):
    settings = read(
        tmp_path,
        "false_positives_per_image: 3e-7\npca: {components: 010}\nmass_models: {2003: a.dat}\n"
        "instruments: {cam: {exposure_s: 2e-1, calibrations: [{since: 2015-04-13}]}}",
    )
    assert settings.false_positives_per_image == 3e-7
    assert settings.pca.components == (10,)
    assert settings.mass_models == {"2003": "a.dat"}
    assert settings.instruments["cam"].exposure_s == 0.2
    assert settings.instruments["cam"].calibrations[0].since == "2015-04-13"


def test_overrides_replace_single_keys(tmp_path):
    rings = read(
        tmp_path, "rings: {inner_fwhm: 3, outer_fwhm: 9}", {"rings": {"outer_fwhm": "5"}}
    ).rings
    assert (rings.inner_fwhm, rings.outer_fwhm) == (3, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rings: {outer_fwmh: 9}", "'rings.outer_fwmh'; did you mean 'outer_fwhm'"),
        ("instruments: {cam: {exposure: 1}}", "'instruments.cam.exposure'; .* 'exposure_s'"),
        ("pca:\nnormalize: true", "belongs under pca"),
        ("rings: {}\n\nrings: {}", "line 3: the key 'rings' appears twice"),
        ("rings:\n\tinner_fwhm: 3", "line 2: .* tabs"),
        ("rings: {inner_fwhm: 1}", "rings: inner_fwhm must be 2"),
        ("rings: {inner_fwhm: 2.5}", "rings.inner_fwhm: .*integer"),
        ("rings: 5", "rings: must hold"),
        ("false_positives_per_image: yes", "must be a number"),
        ("false_positives_per_image: .inf", "finite"),
        ("instruments: {cam: {latitude_deg: 32:42:04.7}}", "latitude_deg .* decimal degrees"),
        ("instruments: {cam: {calibrations: [{pixel_scale_mas: 0.0107}]}}", "arcseconds"),
        ("- pca", "key: value"),
        ("a: !!python/object/apply:os.getcwd []", "line 1"),
        ("x: 1\nrings: {inner_fwhm: a}", "(?s)unknown key 'x'.*rings.inner_fwhm"),
        pytest.param("a: " + "[" * 1000, "not valid YAML", id="deep"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)

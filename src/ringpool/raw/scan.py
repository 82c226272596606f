"""Draft ``observations.csv`` from the headers in a folder of raw files."""

import csv
import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile
from pathlib import Path

from ringpool.errors import InputError
from ringpool.files import atomic
from ringpool.inputs.fits import open_image
from ringpool.inputs.ids import safe_id
from ringpool.inputs.paths import expand
from ringpool.inputs.problems import noting
from ringpool.raw.headers import MJD_ZERO, RawFile
from ringpool.raw.instruments import known_instruments
from ringpool.raw.plan import TRAITS, neutral_density, same_rotator
from ringpool.settings.raw import Instrument

_FITS_NAME = re.compile(r"[^.].*\.(fits?|fts)(\.(gz|bz2|xz|z|fz))?", re.IGNORECASE)
_COLUMNS = ("target", "epoch", "hemisphere", "instrument", "frames", "psf")


@dataclass(frozen=True)
class Draft:
    """One row of ``observations.csv``."""

    target: str
    epoch: str
    hemisphere: str
    instrument: str
    frames: tuple[Path, ...]
    psf: tuple[Path, ...]


@dataclass(frozen=True)
class Scan:
    rows: list[Draft]
    notes: list[str]
    """Each file that was left out and why, and each row that lacks a PSF."""


def scan_folder(folder: Path, instruments: Mapping[str, Instrument] | None = None) -> Scan:
    """Sort the files under ``folder`` by target, night and rotator offset."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    known = known_instruments(instruments or {})
    notes: list[str] = []
    nights: dict[tuple[str, str, str], list[RawFile]] = defaultdict(list)
    # Links, such as those of an earlier scan, must not count a file twice.
    paths = {path.resolve() for path in folder.rglob("*") if _FITS_NAME.fullmatch(path.name)}
    for path in sorted(paths):
        with noting(notes, "left out"):
            name, file = _recognise(path, known)
            nights[_target(file), _night(file), name].append(file)
    if not nights:
        raise InputError("\n".join([f"{folder} holds no raw ADI files", *notes[:10]]))

    rows = []
    for (target, night, name), files in sorted(nights.items()):
        files.sort(key=lambda file: file.start_mjd)
        bands = _split(files, lambda file: (file.filter, file.matches(file.instrument.app)))
        for number, band in enumerate(bands, start=1):
            epoch = night if len(bands) == 1 else f"{night} setup {number}"
            rows += _drafts(target, epoch, name, band)
    used = {path for row in rows for path in row.frames + row.psf}
    spare = (file for files in nights.values() for file in files if file.hdu.path not in used)
    notes += [f"left out: {file.name} is exposed unlike the frames and the PSF" for file in spare]
    notes += [f"{row.target} {row.epoch}: no unsaturated files" for row in rows if not row.psf]
    return Scan(rows, notes)


def write_scan(scan: Scan, survey: Path) -> Path:
    """Write ``config/observations.csv``, unless it exists, and return its path.

    Archive names often defeat any one pattern. Such files get links in a folder under ``raw/``.
    """
    sheet = survey / "config" / "observations.csv"
    if os.path.lexists(sheet):
        raise InputError(f"{sheet} exists; move it away, or scan into another survey folder")
    with atomic(sheet) as scratch, scratch.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(_COLUMNS)
        for row in scan.rows:
            links = Path("raw", safe_id(row.target, row.epoch, row.hemisphere))
            frames = _cell(row.frames, survey, links / "frames")
            psf = _cell(row.psf, survey, links / "psf")
            writer.writerow([row.target, row.epoch, row.hemisphere, row.instrument, frames, psf])
    return sheet


def _recognise(path: Path, known: Mapping[str, Instrument]) -> tuple[str, RawFile]:
    hdu = open_image(path)
    # The user's cameras come last in the mapping, and first here.
    for name, instrument in reversed(list(known.items())):
        if (file := RawFile(hdu, instrument)).matches(instrument.identify):
            if instrument.science and not file.matches(instrument.science):
                raise InputError(f"{path.name} is not an exposure of a target")
            # Reading what the grouping needs raises here, where one bad file costs only itself.
            _exposure(file), file.angles_deg
            return name, file
    raise InputError(f"{path.name} is from no known instrument")


def _target(file: RawFile) -> str:
    # A spreadsheet would run a cell that starts like a formula.
    names = (name.lstrip("=+-@ \t") for name in file.texts(file.instrument.target))
    if not (name := next(filter(None, names), "")):
        raise InputError(f"{file.name} names no target")
    return name


def _night(file: RawFile) -> str:
    """The local date of the evening."""
    local_mjd = file.start_mjd + ((file.number(file.instrument.longitude_deg) + 180) % 360) / 360
    return (MJD_ZERO + timedelta(days=local_mjd - 1)).date().isoformat()


def _exposure(file: RawFile) -> Hashable:
    return tuple(read(file) for read in TRAITS.values())


def _split(files: Iterable[RawFile], key: Callable[[RawFile], Hashable]) -> list[list[RawFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())


def _drafts(target: str, epoch: str, instrument: str, files: list[RawFile]) -> list[Draft]:
    """The kind of exposure that took most time is the science, and a fainter kind is the PSF."""
    kinds = _split(files, _exposure)
    science, *others = sorted(kinds, key=lambda kind: -sum(file.duration_s for file in kind))
    fainter = [
        kind
        for kind in others
        if kind[0].exposure_s < science[0].exposure_s
        or neutral_density(kind[0]) != neutral_density(science[0])
    ]
    unsaturated = fainter[0] if fainter else []
    hemispheres = _split(
        science, lambda file: next(one for one in science if same_rotator(one, file))
    )
    drafts = []
    for number, frames in enumerate(hemispheres, start=1):
        psf = [file for file in unsaturated if same_rotator(file, frames[0])] or unsaturated
        label = str(number) if len(hemispheres) > 1 else ""
        drafts.append(Draft(target, epoch, label, instrument, _paths(frames), _paths(psf)))
    return drafts


def _paths(files: list[RawFile]) -> tuple[Path, ...]:
    return tuple(file.hdu.path for file in files)


def _shared_start(names: list[str]) -> str:
    places = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in places)


def _cell(paths: tuple[Path, ...], survey: Path, links: Path) -> str:
    """A pattern that matches just these files."""
    if not paths:
        return ""
    home = survey.resolve()
    names = [f"./{p.relative_to(home)}" if p.is_relative_to(home) else str(p) for p in paths]
    start = _shared_start(names)
    end = _shared_start([name[len(start) :][::-1] for name in names])[::-1]
    pattern = names[0] if len(names) == 1 else f"{glob.escape(start)}*{glob.escape(end)}"
    if {path.resolve() for path in expand(pattern, home)[0]} == set(paths):
        return pattern

    if os.path.lexists(survey / links):
        raise InputError(f"{survey / links} exists; move it away, or scan into another folder")
    unique = len({path.name for path in paths}) == len(paths)
    with atomic(survey / links) as scratch:
        scratch.mkdir()
        for number, path in enumerate(paths):
            (scratch / (path.name if unique else f"{number}_{path.name}")).symlink_to(path)
    return f"{links.as_posix()}/*"

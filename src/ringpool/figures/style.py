"""One look for every figure, and files that are the same bytes on every run.

Draw inside ``with journal():``, or decorate the function with ``@journal()``. Nothing here changes
Matplotlib's settings for the rest of a notebook.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ringpool import __version__
from ringpool.files import atomic

# Okabe & Ito's colours stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#767676"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK)
NO_VALUE = "0.85"
"""The light grey of whatever was not measured."""

COLUMN_IN, PAGE_IN = 3.5, 7.2
"""The width of one column of a journal, and of two."""

DPI = 160

_STYLE: Any = {
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=PALETTE),
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "legend.fontsize": 6.5,
    "legend.frameon": False,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "image.cmap": "viridis",
    "image.origin": "lower",
    "image.interpolation": "none",
    "pdf.fonttype": 3,  # Embedded as outlines; subsetting TrueType takes five times as long.
}


@contextmanager
def journal() -> Iterator[None]:
    """Draw in the journal style, whatever the user's matplotlibrc says."""
    # Matplotlib validates each value that is set, which for all of them takes a millisecond.
    changes: Any = {key: own for key, own in _settings().items() if mpl.rcParams[key] != own}
    with mpl.rc_context(changes):
        yield


@cache
def _settings() -> dict[Any, Any]:
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        return {key: mpl.rcParams[key] for key in mpl.rcParams if key != "backend"}


def new_figure(width_in: float = COLUMN_IN, height_in: float = 2.8, *, fit: bool = True) -> Figure:
    """An empty figure. With ``fit`` it finds its own margins, which doubles the time to draw."""
    return Figure(figsize=(width_in, height_in), dpi=DPI, layout="constrained" if fit else None)


def plain(text: str) -> str:
    """A user's text, shown as typed rather than read as mathematics."""
    return text.replace("$", r"\$")


def png_metadata(provenance: Mapping[str, Any]) -> dict[str, Any]:
    record = json.dumps({"ringpool": __version__, **provenance}, sort_keys=True)
    return {"Software": f"ringpool {__version__}", "Description": record}


@journal()
def save(figure: Figure, stem: Path, provenance: Mapping[str, Any]) -> None:
    """Write ``stem.png`` and ``stem.pdf``, with the provenance inside and no date."""
    png = png_metadata(provenance)
    pdf = {"Creator": png["Software"], "Subject": png["Description"], "CreationDate": None}
    with atomic(stem.with_name(f"{stem.name}.png")) as scratch:
        figure.savefig(scratch, format="png", metadata=png, pil_kwargs={"compress_level": 3})
    with atomic(stem.with_name(f"{stem.name}.pdf")) as scratch:
        figure.savefig(scratch, format="pdf", metadata=pdf)

"""What one observation's rings say before any threshold is chosen."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ringpool.figures.axes import CONTRAST, SEPARATION, colour_bar, legend_below, panels
from ringpool.figures.style import BLUE, GREY, NO_VALUE, VERMILION, journal
from ringpool.observation.result import Result
from ringpool.statistics.maps import contrast_curve


@journal()
def contrast_figure(title: str, result: Result) -> Figure:
    """Classical contrast curves, with and without the small-sample correction."""
    figure, (axes,) = panels(title, SEPARATION, CONTRAST, legend_rows=3)
    numbers = result.layout.field.rings
    separation = [result.separation_mas(number) for number in numbers]
    places = [numbers.index(ring.separation_fwhm) for ring in result.rings]

    def draw(contrasts: ArrayLike, label: str, **style: Any) -> None:
        # An empty ring leaves a gap in the line.
        values = np.full(len(numbers), np.nan)
        values[places] = contrasts
        axes.plot(separation, result.delta_mag(values), label=label, **style)

    curves = {
        sigma: np.array([contrast_curve(ring, sigma) for ring in result.rings]) for sigma in (5, 3)
    }
    for sigma, colour, marker in ((5, BLUE, "o"), (3, VERMILION, "s")):
        draw(curves[sigma][:, 1], f"{sigma}σ, small-sample corrected", c=colour, marker=marker)
    draw([ring.raw_contrast for ring in result.rings], "Raw contrast", c=GREY, ls=":")
    for sigma, colour in ((5, BLUE), (3, VERMILION)):
        draw(curves[sigma][:, 0], f"{sigma}σ, uncorrected", c=colour, ls="--", lw=0.9)
    axes.invert_yaxis()
    legend_below(figure)
    return figure


def component_counts(result: Result) -> list[int]:
    """All that any ring tried. An inner ring may have too few reference frames for the highest."""
    return sorted({count for ring in result.rings for count in ring.relative_snr})


@journal()
def components_figure(title: str, result: Result) -> Figure:
    """How well each component count shows fake planets in each ring, and the count chosen."""
    figure, (axes,) = panels(title, "Separation (FWHM)", "Components", bar=True, legend_rows=1)
    numbers, counts = result.layout.field.rings, component_counts(result)
    snr = np.full((len(counts), len(numbers)), np.nan)
    for ring in result.rings:
        own = [ring.relative_snr.get(count, np.nan) for count in counts]
        snr[:, numbers.index(ring.separation_fwhm)] = own
    axes.set_facecolor(NO_VALUE)
    extent = (numbers[0] - 0.5, numbers[-1] + 0.5, -0.5, len(counts) - 0.5)
    shown = axes.imshow(snr, extent=extent, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.plot(
        [ring.separation_fwhm for ring in result.rings],
        [counts.index(ring.components) for ring in result.rings],
        "o",
        mfc="white",
        mec="black",
        ms=4,
        label="Chosen",
    )
    every = -(-len(counts) // 15)
    axes.set_yticks(range(0, len(counts), every), map(str, counts[::every]))
    axes.set_xticks(numbers[:: -(-len(numbers) // 10)])
    colour_bar(figure, shown, "S/N of fake planets, over the best", (0, 0.5, 1))
    legend_below(figure)
    return figure

"""The figures that depend on one observation alone, and on no threshold."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.image import imsave

from ringpool.figures.curves import component_counts, components_figure, contrast_figure
from ringpool.figures.image import cutout, image_figure, rings_figure
from ringpool.figures.style import png_metadata, save
from ringpool.observation.result import Images, Result
from ringpool.report.names import cutout_name, numbered

MARKED_PEAKS = 3
"""Peaks that were not worth a fit are circled only if they are among an image's best."""


def draw_observation(
    folder: Path,
    title: str,
    results: Sequence[tuple[Result, Images]],
    provenance: Mapping[str, Any],
) -> None:
    """Write each method's figures and cut-outs into a folder of its name under ``folder``."""
    folder.mkdir(parents=True, exist_ok=True)
    for result, images in results:
        own, heading = folder / result.method, f"{title}, {result.method}"
        sources = numbered(result.candidates)
        last = len(result.layout.sources) + MARKED_PEAKS
        marked = {n: source for n, source in sources.items() if source.fitted or n <= last}
        save(image_figure(heading, result, images, marked), own / "image", provenance)
        save(rings_figure(heading, result, images), own / "rings", provenance)
        if result.layout.photometric:
            save(contrast_figure(heading, result), own / "contrast", provenance)
        if len(component_counts(result)) > 1:
            save(components_figure(heading, result), own / "components", provenance)
        for source in sources.values():
            pixels = cutout(images.science, source, result.layout.field.fwhm_px)
            metadata = png_metadata(provenance)
            imsave(own / cutout_name(source), pixels, origin="upper", metadata=metadata)

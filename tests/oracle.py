"""Brute-force injection, reduction and photometry that share no code with the engine."""

import numpy as np
from photutils.aperture import AperturePhotometry, CircularAperture
from scipy.ndimage import map_coordinates
from skimage.transform import AffineTransform, warp


def photometry(image, centers, fwhm_px):
    return AperturePhotometry(image, CircularAperture(np.atleast_2d(centers), fwhm_px / 2)).flux


def star_flux(hemisphere, fwhm_px):
    return photometry(hemisphere.psf.image.astype(float), [hemisphere.psf.center], fwhm_px)[0]


def offsets(hemisphere):
    y, x = np.indices(hemisphere.good.shape)
    return x - hemisphere.center[0], y - hemisphere.center[1]


def mask(hemisphere, field):
    x, y = offsets(hemisphere)
    radius = np.hypot(x, y)
    inside = hemisphere.good & (radius >= field.mask_inner_px) & (radius <= field.mask_outer_px)
    if hemisphere.dark_side_deg is not None:
        away = (np.degrees(np.arctan2(y, x)) - hemisphere.dark_side_deg + 180) % 360 - 180
        inside &= abs(away) < 90 - 1e-7
    return inside


def inject(hemisphere, separation_px, pa_deg, contrast, radius_px=np.inf):
    """The frames with a planet, whose PSF is cut at ``radius_px`` along each axis."""
    frames = hemisphere.frames.astype(float)
    x, y = offsets(hemisphere)
    psf = np.pad(hemisphere.psf.image.astype(float), 30)
    psf_x, psf_y = np.add(hemisphere.psf.center, 30)
    for frame, angle in zip(frames, hemisphere.angles_deg, strict=True):
        azimuth = np.radians(90 + pa_deg - angle)
        dx, dy = x - separation_px * np.cos(azimuth), y - separation_px * np.sin(azimuth)
        window = np.maximum(abs(dx), abs(dy)) < np.ceil(radius_px) + 0.5
        frame += contrast * window * map_coordinates(psf, [dy + psf_y, dx + psf_x], order=3)
    return frames


def pca_residuals(frames, inside, count):
    data = frames[:, inside] - frames[:, inside].mean(0)
    basis = np.linalg.svd(data, full_matrices=False)[2][:count]
    residuals = np.zeros_like(frames)
    residuals[:, inside] = data - data @ basis.T @ basis
    return residuals


def north_up_sum(frames, angles_deg, center, half_width):
    total = np.zeros((2 * half_width + 1,) * 2)
    for frame, angle in zip(frames, angles_deg, strict=True):
        to_detector = (
            AffineTransform(translation=(-half_width, -half_width))
            + AffineTransform(rotation=-np.radians(angle))
            + AffineTransform(translation=center)
        )
        total += warp(
            frame.astype(float), to_detector, output_shape=total.shape, order=3, clip=False
        )
    return total


def final_image(hemispheres, residuals, field):
    """Combine each hemisphere's residual cube by coverage, in units of contrast."""
    total = frames = 0
    for hemisphere, cube in zip(hemispheres, residuals, strict=True):
        turn = hemisphere.angles_deg, hemisphere.center, field.half_width
        inside = mask(hemisphere, field)
        total += north_up_sum(cube * inside, *turn) / star_flux(hemisphere, field.fwhm_px)
        frames += north_up_sum([inside] * len(cube), *turn)
    seen = frames > max(0.5, 0.05 * field.fewest_frames)
    return np.where(seen, total / np.where(seen, frames, 1), 0)


def ring_sums(image, ring, fwhm_px):
    count = int(2 * np.pi * ring)
    azimuth = np.pi / 2 + 2 * np.pi * np.arange(count) / count
    centers = ring * fwhm_px * np.stack([np.cos(azimuth), np.sin(azimuth)], -1) + len(image) // 2
    return photometry(image, centers, fwhm_px)

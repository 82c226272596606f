"""The linear operators that turn frames into images and injections into aperture sums.

Compiled loops write powers as products. Numba compiles ``**`` once in a process, with the
``fastmath`` of its first user, so the last bits would depend on which job came first.
"""

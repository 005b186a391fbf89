"""The parts of check_sass.py: the listing, and the checks of each family of kernels."""

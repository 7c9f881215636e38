"""Files that go with a picture by their names, such as its sidecars."""

import os


def beside(stem: str, *suffixes: str) -> str | None:
    """A file with one of these suffixes, in small letters or capitals."""
    names = (stem + form for suffix in suffixes for form in (suffix, suffix.upper()))
    return next(filter(os.path.isfile, names), None)


def sidecars(path: str) -> list[str]:
    """Those that exist of `a.jpg.xmp` and `a.xmp`, in that order."""
    stems = dict.fromkeys([path, os.path.splitext(path)[0]])
    return [found for stem in stems if (found := beside(stem, ".xmp"))]

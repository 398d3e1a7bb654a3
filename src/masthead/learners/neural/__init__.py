"""Networks that read words. Only `layers` and `training` import torch, and only when a network is used."""

from importlib.util import find_spec

from masthead.errors import missing_extra


def require_deep(purpose: str, libraries: tuple[str, ...] = ("torch", "gensim")) -> None:
    if not all(map(find_spec, libraries)):
        raise missing_extra("deep", purpose)

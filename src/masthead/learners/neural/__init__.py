"""Networks that read words. Only `layers` and `training` import torch, and only when a network is used."""

"""Encoders of the BERT family, run on texts laid end to end, so that no work goes into padding."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from masthead.features.encoder_linear import Dense, dense

FAMILY = "bert", "roberta", "xlm-roberta", "camembert"
_WORDS = "embeddings.word_embeddings.weight"


class _Layer(NamedTuple):
    query_key_value: Dense
    attended: Dense
    attended_norm: tuple[Tensor, Tensor]
    widened: Dense
    narrowed: Dense
    narrowed_norm: tuple[Tensor, Tensor]


class Bert:
    def __init__(
        self, config: Mapping[str, Any], tensors: Mapping[str, Tensor], device: torch.device, *, int8: bool
    ) -> None:
        # A model that was saved with a head has its encoder under a prefix, such as `roberta.`.
        prefix = next((name.removesuffix(_WORDS) for name in tensors if name.endswith(_WORDS)), "")

        def tensor(name: str) -> Tensor:
            return tensors[prefix + name].to(device, torch.float32)

        def norm(name: str) -> tuple[Tensor, Tensor]:
            scale, shift = ("gamma", "beta") if f"{prefix}{name}.gamma" in tensors else ("weight", "bias")
            return tensor(f"{name}.{scale}"), tensor(f"{name}.{shift}")

        def linear(*names: str) -> Dense:
            parts = (torch.cat([tensor(f"{name}.{part}") for name in names]) for part in ("weight", "bias"))
            return dense(*parts, int8=int8)

        self._device, self._heads = device, int(config["num_attention_heads"])
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        # Most of the file, so it stays mapped, and only the rows in use are read.
        self._words = tensors[prefix + _WORDS]
        # RoBERTa counts places from after its padding token's number.
        first_place = 0 if config["model_type"] == "bert" else int(config.get("pad_token_id", 1)) + 1
        self._places = tensor("embeddings.position_embeddings.weight")[first_place:]
        self._places = self._places + tensor("embeddings.token_type_embeddings.weight")[0]
        self._first_norm = norm("embeddings.LayerNorm")
        self._layers = [
            _Layer(
                linear(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{name}.attention.output.dense"),
                norm(f"{name}.attention.output.LayerNorm"),
                linear(f"{name}.intermediate.dense"),
                linear(f"{name}.output.dense"),
                norm(f"{name}.output.LayerNorm"),
            )
            for name in map("encoder.layer.{}".format, range(config["num_hidden_layers"]))
        ]
        self.depth, self.most_tokens = len(self._layers), len(self._places)
        self.width = int(self._places.shape[1])

    def states(self, texts: Sequence[Sequence[int]]) -> Iterator[Tensor]:
        """After each layer, a row for each token. Neighbours of one length are quickest."""
        runs = [(len(list(run)), length) for length, run in groupby(map(len, texts))]
        tokens = torch.tensor([token for text in texts for token in text])
        places = torch.cat([torch.arange(length).repeat(count) for count, length in runs])
        states = self._words[tokens].to(self._device, torch.float32) + self._places[places.to(self._device)]
        states = self._normed(states, self._first_norm)
        for layer in self._layers:
            attended = layer.attended(self._attention(layer.query_key_value(states), runs))
            states = self._normed(attended.add_(states), layer.attended_norm)
            narrowed = layer.narrowed(torch.ops.aten.gelu_(layer.widened(states)))
            states = self._normed(narrowed.add_(states), layer.narrowed_norm)
            yield states

    def _normed(self, states: Tensor, norm: tuple[Tensor, Tensor]) -> Tensor:
        return functional.layer_norm(states, [self.width], *norm, self._epsilon)

    def _attention(self, mixed: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        parts = []
        for run, shape in zip(mixed.split([count * length for count, length in runs]), runs, strict=True):
            query, key, value = run.view(*shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value)
            parts.append(attended.transpose(1, 2).reshape(len(run), -1))
        return torch.cat(parts) if len(parts) > 1 else parts[0]

"""An encoder in memory: from texts to tokens, and from tokens to vectors."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer

from masthead.archive.chunks import chunk_rows
from masthead.errors import MastheadError
from masthead.features.encoder_files import CONFIG, TOKENIZER, WEIGHTS
from masthead.features.encoder_linear import has_fast_int8
from masthead.features.encoder_network import FAMILY, Bert
from masthead.features.torch_device import best_device, one_thread

_DEPTHS = 3
"""The last layer is tuned to another task, and earlier ones keep what it drops. Each third gives a part."""
_TOKENS_A_BATCH = {"cpu": 512, "cuda": 16_384}
"""A CPU's batch stays in its cache."""


class Running:
    """Safe to use from several threads."""

    def __init__(self, folder: Path, tokens: int, *, int8: bool) -> None:
        device = best_device()
        try:
            config = json.loads((folder / CONFIG).read_bytes())
            _check_family(config, folder)
            int8 = int8 and device.type == "cpu" and has_fast_int8()
            with one_thread():
                self._network = Bert(config, load_file(folder / WEIGHTS), device, int8=int8)
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(min(tokens, self._network.most_tokens))
            self._batch = _TOKENS_A_BATCH[device.type]
            self._depths = {-(-self._network.depth * part // _DEPTHS) for part in range(1, _DEPTHS + 1)}
            self.width = len(self._depths) * self._network.width
            # The last token and a batch of two find files that do not fit each other.
            self._states([[self._tokenizer.get_vocab_size() - 1, 0]])
        except MastheadError:
            raise
        except Exception as error:  # tokenizers and safetensors raise nothing narrower
            raise MastheadError(f"The encoder in {folder} is damaged: {error!r}.") from error

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """The mean of each text's tokens."""
        numbers = [self._tokenizer.encode(text).ids for text in texts]
        lengths = np.array(list(map(len, numbers)), np.int64)
        order = lengths.argsort(kind="stable")[(lengths == 0).sum() :]
        vectors = np.zeros((len(texts), self.width), np.float16)
        for batch in chunk_rows(np.append(0, lengths[order].cumsum()), self._batch) if len(order) else ():
            rows = order[batch]
            states = self._states([numbers[row] for row in rows])
            for row, own in zip(rows, np.split(states, lengths[rows].cumsum()[:-1]), strict=True):
                vectors[row] = own.mean(axis=0)
        return vectors

    def by_token(self, text: str) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Each token's first and last place among the text's characters, and its vector."""
        encoding: Encoding = self._tokenizer.encode(text)
        if not encoding.ids:
            return np.zeros((0, 2), np.int64), np.zeros((0, self.width), np.float32)
        return np.array(encoding.offsets, np.int64), self._states([encoding.ids])

    def knows(self, text: str) -> bool:
        # Decoding leaves out special tokens, the unknown one among them.
        return any(map(str.isalpha, self._tokenizer.decode(self._tokenizer.encode(text).ids)))

    def _states(self, numbers: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        with one_thread(), torch.inference_mode():
            layers = enumerate(self._network.states(numbers), start=1)
            kept = [states for depth, states in layers if depth in self._depths]
            # Layers differ in scale, and should have an equal say.
            return np.asarray(torch.nn.functional.normalize(torch.stack(kept, 1), dim=2).flatten(1).cpu())


def _check_family(config: dict[str, object], folder: Path) -> None:
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    odd = [f"{key} {config[key]}" for key, value in usual.items() if config.get(key, value) != value]
    if config.get("model_type") not in FAMILY:
        odd = [f"model_type {config.get('model_type')}"]
    if odd:
        raise MastheadError(
            f"The encoder in {folder} has {odd[0]}, which Masthead cannot run. "
            f"Give --set encoder a plain model of one of these types: {', '.join(FAMILY)}."
        )

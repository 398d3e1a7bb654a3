import json

import numpy as np
import polars as pl
import pytest

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.features.encoder import Encoder, forget
from masthead.features.encoder_memory import Memory


def vectors(folder, texts, *, tokens=128, int8=False, threads=1):
    forget()
    encoder = Encoder.named(str(folder), tokens, int8=int8)
    return encoder.training_vectors(pl.Series(texts, dtype=pl.String), Work(threads)).astype(np.float32)


@pytest.fixture
def texts(subjects):
    return [" ".join(subjects["arts"][at : at + 1 + at % 9]) for at in range(600)]


@pytest.mark.parametrize(("kind", "prefix"), [("bert", ""), ("xlm-roberta", "roberta.")])
def test_vectors_are_those_of_transformers(kind, prefix, write_encoder, texts, tmp_path):
    folder = write_encoder(tmp_path, kind=kind, prefix=prefix, spread=0.3)
    import torch
    from tokenizers import Tokenizer
    from transformers import AutoModel

    model, tokenizer = AutoModel.from_pretrained(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
    expected = []
    for text in texts[:12]:
        with torch.no_grad():
            layers = model(
                torch.tensor([tokenizer.encode(text).ids]), output_hidden_states=True
            ).hidden_states
        expected.append(
            torch.cat([(each / each.norm(dim=2, keepdim=True))[0].mean(0) for each in layers[1:]])
        )
    np.testing.assert_allclose(vectors(folder, texts[:12]), torch.stack(expected).numpy(), atol=5e-4)


def test_int8_products_are_those_of_rows_rounded_to_127_steps(tiny):
    import torch

    from masthead.features.encoder_linear import dense

    chance = np.random.default_rng(0)
    inputs = (chance.normal(size=(24, 64)) * np.logspace(-3, 3, 24)[:, None]).astype(np.float32)
    weights, bias = chance.normal(size=(32, 64)).astype(np.float32), np.arange(32, dtype=np.float32)

    def rounded(matrix):
        steps = np.abs(matrix).max(axis=1, keepdims=True) / 127
        return np.rint(matrix / steps).astype(np.float64) * steps

    layer = dense(torch.tensor(weights), torch.tensor(bias), int8=True)
    expected = rounded(inputs) @ rounded(weights).T + bias
    np.testing.assert_allclose(layer(torch.tensor(inputs)).numpy(), expected, rtol=1e-3, atol=1e-4)
    assert (layer(torch.zeros(24, 64)).numpy() == bias).all()


def test_int8_vectors_are_near_the_exact_ones(tiny, texts):
    np.testing.assert_allclose(vectors(tiny, texts, int8=True), vectors(tiny, texts), atol=0.005)


@pytest.mark.parametrize("int8", [True, False])
def test_neither_threads_nor_other_texts_sway_a_vector(int8, tiny, texts):
    together = vectors(tiny, texts, int8=int8)
    assert (vectors(tiny, texts, int8=int8, threads=2) == together).all()
    np.testing.assert_allclose(vectors(tiny, texts[7:8], int8=int8)[0], together[7], atol=3e-4)


@pytest.mark.parametrize(("tokens", "words_read"), [(8, 6), (500, 38)])
def test_a_long_text_is_read_as_far_as_setting_and_network_allow(tokens, words_read, tiny, subjects):
    words = subjects["sport"]
    whole, read, less = vectors(
        tiny, [" ".join(words[:end]) for end in (1000, words_read, words_read - 1)], tokens=tokens
    )
    assert np.abs(whole - read).max() < 3e-4 < np.abs(whole - less).max()


def test_memory_drops_what_was_unused_for_longest():
    memory = Memory(most_bytes=4)
    memory.keep({b"a": b"11", b"b": b"22"})
    memory.recall([b"a"])
    memory.keep({b"c": b"33"})
    assert memory.recall([b"a", b"b", b"c"]) == {b"a": b"11", b"c": b"33"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "own", "auto_map": {"AutoModel": "own.Model"}}, "model_type own.*bert, roberta"),
        ({"hidden_act": "relu"}, "hidden_act relu"),
        ({"is_decoder": True}, "is_decoder True"),
        ({"num_hidden_layers": 4}, "damaged"),
        ({"num_attention_heads": 5}, "damaged"),
    ],
)
def test_a_network_that_would_be_run_wrongly_is_refused(change, message, write_encoder, tmp_path):
    config = write_encoder(tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(MastheadError, match=message):
        vectors(tmp_path, ["a"])


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_file_cut_short_is_called_damaged(name, write_encoder, tmp_path):
    file = write_encoder(tmp_path) / name
    file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(MastheadError, match="is damaged"):
        vectors(tmp_path, ["a"])


def test_pickled_weights_are_not_read(write_encoder, tmp_path):
    (write_encoder(tmp_path) / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(MastheadError, match=r"has no model\.safetensors.*can run code"):
        vectors(tmp_path, ["a"])

"""A tiny encoder, made here, which knows that the words of a subject belong together."""

import json
import random

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.features import encoder

_WIDTH, _INNER, _LAYERS, _PLACES = 32, 64, 3, 40
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_WORDS = list(dict.fromkeys("".join(random.Random(n).choices(_LETTERS, k=7)) for n in range(3040)))
SUBJECTS = {name: _WORDS[at * 1000 : (at + 1) * 1000] for at, name in enumerate(["arts", "money", "sport"])}
"""So many words each that an archive seldom has one twice, and their spelling tells nothing."""
FILLERS = _WORDS[3000:]


def _write_encoder(folder, *, seed=0, kind="bert", prefix="", spread=0.05):
    pytest.importorskip("torch", reason="recipe best needs the extra deep")
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    chance, special = np.random.default_rng(seed), ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
    numbers = {word: number for number, word in enumerate(special + _WORDS)}
    tokenizer = Tokenizer(models.WordLevel(numbers, "[UNK]"))
    tokenizer.add_special_tokens(special)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))

    words = chance.normal(0, 0.4, (len(numbers), _WIDTH))
    for own in SUBJECTS.values():
        words[[numbers[word] for word in own]] += chance.normal(0, 1, _WIDTH)
    tensors = {
        "embeddings.word_embeddings.weight": words,
        "embeddings.position_embeddings.weight": chance.normal(0, spread, (_PLACES, _WIDTH)),
        "embeddings.token_type_embeddings.weight": chance.normal(0, spread, (2, _WIDTH)),
    }
    shapes = {
        **{f"attention.self.{part}": (_WIDTH, _WIDTH) for part in ("query", "key", "value")},
        **{f"{part}output.LayerNorm": (_WIDTH,) for part in ("attention.", "")},
        "attention.output.dense": (_WIDTH, _WIDTH),
        "intermediate.dense": (_INNER, _WIDTH),
        "output.dense": (_WIDTH, _INNER),
    }
    layers = {f"encoder.layer.{at}.{name}": shape for at in range(_LAYERS) for name, shape in shapes.items()}
    for name, shape in {"embeddings.LayerNorm": (_WIDTH,), **layers}.items():
        tensors[f"{name}.weight"] = chance.normal(len(shape) == 1, spread, shape)
        tensors[f"{name}.bias"] = chance.normal(0, spread, shape[0])
    config = {
        "model_type": kind,
        "vocab_size": len(numbers),
        "hidden_size": _WIDTH,
        "intermediate_size": _INNER,
        "num_hidden_layers": _LAYERS,
        "num_attention_heads": 4,
        "max_position_embeddings": _PLACES,
        "pad_token_id": 1,
    }
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer.save(str(folder / "tokenizer.json"))
    named = {prefix + name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    save_file(named, folder / "model.safetensors", {"format": "pt"})
    return folder


def _stories(rows, *, seed=0, most=1, words=1000):
    chance, stories = random.Random(seed), []
    for _ in range(rows):
        tags = chance.sample(list(SUBJECTS), chance.randint(1, most))
        title = [chance.choice(SUBJECTS[tag][:words]) for tag in tags] + chance.sample(FILLERS, 3)
        chance.shuffle(title)
        stories.append({"title": " ".join(title), "section": tags[0], "tags": sorted(tags)})
    return pl.DataFrame(stories)


@pytest.fixture(scope="session")
def write_encoder():
    """`write_encoder(folder, seed=0, kind="bert", prefix="", spread=0.05)`. Skips without the extra."""
    return _write_encoder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of an encoder. Copy it before changing it."""
    return _write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def stories():
    """`stories(rows, seed=0, most=1, words=1000)`: a title has three fillers, and for each of up to `most`
    `tags` one of that subject's first `words`. Its `section` is one of the tags."""
    return _stories


@pytest.fixture(scope="session")
def subjects():
    return SUBJECTS


@pytest.fixture(scope="session")
def best(tiny):
    """`masthead.train` with recipe `best` and the tiny encoder."""

    def train(archive, target, *, set=None, **options):
        return masthead.train(archive, target, recipe="best", set={"encoder": tiny} | (set or {}), **options)

    return train


@pytest.fixture
def encoded(tiny, monkeypatch):
    """The list of texts that reach the network from now on."""
    from masthead.features.encoder_running import Running

    texts, vectors = [], Running.vectors
    monkeypatch.setattr(Running, "vectors", lambda self, new: texts.extend(new) or vectors(self, new))
    return texts


@pytest.fixture(autouse=True)
def _as_in_a_new_process(monkeypatch):
    monkeypatch.delenv("MASTHEAD_ENCODER", raising=False)
    encoder.forget()

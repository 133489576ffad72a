"""The peers that embed a text, and then fit a logistic regression."""

import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import Split
from benchmarks.sides import Side

_BATCH = 32


def wordllama_folder(scratch: Path) -> Path:
    """The vectors in the package `wordllama`, laid out as a model2vec folder."""
    package, folder = Path(find_spec("wordllama").origin).parent, scratch / "wordllama"
    folder.mkdir()
    (folder / "model.safetensors").symlink_to(package / "weights/l2_supercat_256.safetensors")
    (folder / "tokenizer.json").symlink_to(package / "tokenizers/l2_supercat_tokenizer_config.json")
    return folder


class Embedded(Side):
    """Each text is embedded once. `seconds` tells what that took, to be added to a later use."""

    def __init__(self, tokenizer: Path | str) -> None:
        from tokenizers import Tokenizer

        reader = Tokenizer.from_file(str(tokenizer))
        reader.padding = None
        self._tokenizer = reader.compile()
        self._vectors: dict[str, Any] = {}
        self._seconds: dict[str, float] = {}

    def embed(self, texts: list[str]) -> Any:
        raise NotImplementedError

    def estimator(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(alpha=0.1, max_iter=300)

    def training_input(self, train: Split) -> Any:
        return self.prepare(train.texts), train.labels

    def prepare(self, texts: list[str]) -> Any:
        new = sorted(set(texts) - self._vectors.keys(), key=lambda text: (len(text), text))
        if new:
            start = time.perf_counter()
            vectors = self.embed(new)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
            self._seconds |= dict.fromkeys(new, (time.perf_counter() - start) / len(new))
            self._vectors.update(zip(new, vectors, strict=True))
        return np.array([self._vectors[text] for text in texts])

    def seconds(self, texts: list[str]) -> float:
        return sum(map(self._seconds.__getitem__, texts))


class StaticVectors(Embedded):
    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file

        super().__init__(folder / "tokenizer.json")
        self._table = load_file(folder / "model.safetensors")["embedding.weight"].astype(np.float32)

    def embed(self, texts: list[str]) -> Any:
        encoded = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        return np.array([self._table[each.ids].sum(axis=0) for each in encoded])


class MiniLm(Embedded):
    """With 8-bit weights, which is its fastest way on a processor."""

    def __init__(self) -> None:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession

        name = "Xenova/all-MiniLM-L6-v2"
        super().__init__(hf_hub_download(name, "tokenizer.json"))
        self._session = InferenceSession(hf_hub_download(name, "onnx/model_quantized.onnx"))

    def embed(self, texts: list[str]) -> Any:
        encoded = [each.ids for each in self._tokenizer.encode_batch(texts)]
        lengths, vectors = np.array(list(map(len, encoded))), np.empty((len(texts), 384), "f4")
        for length in np.unique(lengths):  # so that no batch needs padding
            same = np.flatnonzero(lengths == length)
            for rows in np.split(same, range(_BATCH, len(same), _BATCH)):
                ids = np.array([encoded[row] for row in rows])
                given = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
                vectors[rows] = self._session.run(None, given)[0].sum(axis=1)
        return vectors

"""Compare texts by their meaning, with a sentence-transformers model."""

import logging
import sqlite3
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import cache
from threading import Thread
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from insights.detectors.repeated_ask.clusters import Bands, Vectors
from insights.disk.home import data_folder

BATCH = 64
BATCH_SECONDS = 20.0
LOAD_SECONDS = 300.0  # the first use imports torch and downloads the model
BANDS = 48
# Random planes in a band. Vectors at cosine 0.75 meet in a band's bucket one time in eight.
BUCKET_PLANES = 8
ORDER_PLANES = 32  # these give the order within a bucket
_LIBRARIES = ("sentence_transformers", "transformers", "huggingface_hub")  # whose logs reach the terminal


class EmbeddingError(Exception):
    """The model could not be used. The message says why in a few words, for the insight's body."""


def fingerprint(texts: Sequence[str], model_name: str) -> tuple[Vectors, Bands]:
    """Return each text's vector and buckets. MinHash compares only sets, so random planes give these."""
    try:
        vectors = _vectors(texts, model_name)
    except ImportError as error:
        raise EmbeddingError("the `embeddings` extra is not installed") from error
    except TimeoutError as error:
        raise EmbeddingError("the embedding model was too slow") from error
    except Exception as error:  # a model can fail in any way, and its message can hold paths or tokens
        raise EmbeddingError(f"the embedding model failed with {type(error).__name__}") from error

    planes = BUCKET_PLANES + ORDER_PLANES
    normals = np.random.default_rng(0).standard_normal((BANDS, vectors.shape[1], planes), np.float32)
    bits = np.uint64(1) << np.arange(planes, dtype=np.uint64)
    return vectors, np.array([(vectors @ band > 0) @ bits for band in normals])


def _vectors(texts: Sequence[str], model_name: str) -> Vectors:
    """Embed the texts, loading the model only if the cache lacks one. Finished batches stay cached."""
    keys = {text: xxh3_128_digest(f"{model_name}\0{text}".encode()) for text in texts}
    with closing(sqlite3.connect(data_folder() / "embeddings.sqlite3", timeout=BATCH_SECONDS)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")

        def stored(text: str) -> bytes:
            row = store.execute("SELECT vector FROM vectors WHERE key = ?", [keys[text]]).fetchone()
            return row[0] if row else b""

        missing = [text for text in keys if not stored(text)]
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            model = _within(LOAD_SECONDS, _load, model_name)
            encoded = _within(BATCH_SECONDS, _encode, model, batch)
            rows = [(keys[text], vector.tobytes()) for text, vector in zip(batch, encoded, strict=True)]
            with store:
                store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        return np.frombuffer(bytearray().join(map(stored, texts)), np.float32).reshape(len(texts), -1)


@cache
def _load(model_name: str) -> Any:
    """Load a model in silence, since its bars and reports would break into ours."""
    from sentence_transformers import SentenceTransformer

    for library in _LIBRARIES:  # only now, since each sets its level as it is imported
        logging.getLogger(library).setLevel(logging.ERROR)
    if transformers := sys.modules.get("transformers"):
        transformers.logging.disable_progress_bar()  # the hub's too
    return SentenceTransformer(model_name)


def _encode(model: Any, texts: list[str]) -> Vectors:
    vectors = np.asarray(model.encode(texts, normalize_embeddings=True, show_progress_bar=False), np.float32)
    if not np.isfinite(vectors).all():
        raise ValueError("the model gave a vector that is not finite")
    return vectors


def _within(seconds: float, job: Callable[..., Any], *arguments: Any) -> Any:
    """Call `job` with a time limit, in a daemon thread, so that a model that hangs cannot block exit."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(job(*arguments))
        except Exception as error:
            future.set_exception(error)

    Thread(target=work, daemon=True).start()
    return future.result(seconds)

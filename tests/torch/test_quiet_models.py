import logging

import pytest

from insights.detectors.repeated_ask import embeddings
from insights.live import Breaker

pytest.importorskip("sentence_transformers", reason="the embeddings extra is not installed")
transformers = pytest.importorskip("transformers")

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_model_loads_and_embeds_with_no_bar_or_report_of_its_own(capfd, caplog):
    transformers.logging.enable_progress_bar()
    caplog.set_level(logging.INFO, "sentence_transformers")  # at which it draws a bar for each batch
    model = embeddings._load.__wrapped__(MODEL)
    assert embeddings._encode(model, ["Deploy the shop"]).shape == (1, 384)
    assert [each.message for each in caplog.records] == []
    logging.getLogger("sentence_transformers").setLevel(logging.INFO)
    Breaker(embedder=model).observe("Deploy the shop", 100)
    assert capfd.readouterr() == ("", "")

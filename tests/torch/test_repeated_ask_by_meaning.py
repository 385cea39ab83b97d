import pytest

from tests.labelled_asks import score

pytest.importorskip("sentence_transformers", reason="the embeddings extra is not installed")


def test_embeddings_group_the_labelled_requests_purely(shared, monkeypatch):
    monkeypatch.setenv("WHEELSPIN_EMBEDDING_MODEL", "sentence-transformers/all-MiniLM-L6-v2")
    methods, groups, pure = score(shared)
    assert methods == {"embedding"}
    assert groups >= 130
    assert pure >= 0.92

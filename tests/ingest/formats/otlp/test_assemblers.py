"""An assembler that is given pieces in batches agrees, after each, with one build of them all."""

import random

import pytest

from ingest.formats.otlp import reader as otlp
from tests import random_pieces


@pytest.mark.parametrize("make", [random_pieces.trace, random_pieces.session])
def test_any_batches_give_the_run_of_one_build_and_leave_the_earlier_runs_alone(make):
    for seed in range(60):
        rng = random.Random(seed)
        pieces = make(rng, rng.randint(2, 45))
        assembler, known, runs = otlp.assembler(pieces[0].source_id), {}, []
        for batch in random_pieces.in_batches(rng, pieces):
            news = {piece.key: piece for piece in batch}
            known |= news
            whole = otlp.assemble(pieces[0].source_id, list(known.values()))
            runs.append((assembler.add(list(news.values())), whole))
        assert [grown for grown, _ in runs] == [whole for _, whole in runs], seed

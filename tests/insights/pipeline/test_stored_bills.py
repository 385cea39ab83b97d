from hypothesis import given, settings

from ingest.store.database import pack
from insights.pipeline.stored_bills import pack_bill, unpack_bill
from tests.insights.ledger.samples import any_run
from tests.insights.replay.samples import Clean, bill


@settings(max_examples=25)
@given(any_run())
def test_a_bill_comes_back_as_it_was(run):
    assert unpack_bill(pack_bill(bill(run))) == bill(run)


def test_lines_keep_their_order_when_the_model_changes_and_changes_back():
    run = Clean()
    for model in ("claude-haiku-4-5", "claude-sonnet-4-5", "claude-haiku-4-5"):
        run.model = model
        run.calls(500, 700)
    assert unpack_bill(pack_bill(bill(run))) == bill(run)


def test_a_damaged_or_older_bill_is_none():
    assert [unpack_bill(data) for data in (b"", b"damaged", pack(bill(Clean().calls(500))))] == [None] * 3

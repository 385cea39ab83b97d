import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.timeline.masking import masked


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ok  \tshop/cart\t0.312s", "ok  \tshop/cart\t1.9s"),
        ("BUILD FAILED in 1m 3s", "BUILD FAILED in 48s"),
        ("real\t0m1.204s", "real\t0m0.9s"),
        ("Finished in 0.4 seconds", "Finished in 12 seconds"),
        ("Time: 00:01.532, Memory: 6 MB", "Time: 00:00.101, Memory: 6 MB"),
        ("[2026-03-02 09:00:10,123] refused", "[2026-03-03 11:41:00,007] refused"),
        ("log: /x/2026-03-02T09_00_10_123Z-debug.log", "log: /x/2026-03-02T09_14_55_870Z-debug.log"),
        ('{"ts": 1772442000123, "elapsed_ms": 4}', '{"ts": 1772442009999, "elapsed_ms": 71}'),
        ('{"requestId": "Zx81-kq", "db_ms": 4.5}', '{"requestId": "9aPq-77", "db_ms": 12}'),
        ("overloaded (req_011CTa8bQ2x)", "overloaded (req_99Zk3Lm0Pqr)"),
        ("<Cart object at 0x7f3a2c1d9e50>", "<Cart object at 0x7f11aa00b2c0>"),
        ("container 3f9a1c0b77de is not running", "container a81b44c09e12 is not running"),
        ("locked by PID 4121.", "locked by PID 98."),
        ("(node:311) Warning", "(node:90210) Warning"),
        ("[1] 4121", "[1] 5230"),
        ("no file /tmp/tmpa8_k2xqz/out", "no file /tmp/tmpzzqwertu/out"),
        ("\x1b[31mfailed\x1b[0m\n", "failed"),
    ],
)
def test_results_that_differ_only_in_noise_are_equal(one, other):
    assert masked(one) == masked(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3 failed", "2 failed"),
        ("45% done", "46% done"),
        ("main.go:12:5: undefined", "main.go:14:5: undefined"),
        ("main.go:12:15:20", "main.go:12:15:2"),
        ("version 1.4.0", "version 1.4.1"),
        ('{"id": 12}', '{"id": 13}'),
        ("12 samples", "13 samples"),
        ("due 2026-03-02", "due 2026-03-09"),
        ("size 123456789012", "size 123456789013"),
        ("processed 10", "processed 20"),
        ("HTTP 500", "HTTP 503"),
    ],
)
def test_other_numbers_are_content(one, other):
    assert masked(one) != masked(other)


@given(st.uuids(), st.datetimes(), st.integers(0, 10**6))
def test_any_id_clock_and_duration_is_masked(uuid, clock, took):
    assert masked(f"{uuid} at {clock.isoformat()} after {took}ms: 7 rows") == "# at # after #: 7 rows"


def test_a_label_does_not_reach_into_the_next_line():
    assert masked("pid\n41\ntook 3ms\n12:00:01") == "pid\n41\ntook #\n#"

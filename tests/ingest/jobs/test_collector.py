import gc
import weakref

from ingest.jobs.collector import collect_now


class Page:
    def __init__(self):
        self.itself = self


def test_the_cycles_of_the_last_page_are_freed_before_the_next():
    gc.disable()
    try:
        page = weakref.ref(Page())
        assert page()
        collect_now()
        assert page() is None
    finally:
        gc.enable()

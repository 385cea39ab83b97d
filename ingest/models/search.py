"""The search index. `ingest.store.search` writes and reads it."""

from django.db import models

from ingest.models.runs import Run


class SearchEntry(models.Model):
    """The words of a run's heading, or of one pack of its steps.

    The database's own full-text index follows this table. On SQLite that takes triggers, which a migration
    that alters the table must make again.
    """

    id = models.BigIntegerField(primary_key=True)  # it tells the run and the block: see `store.search.ids`
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    # New entries wait, and enter the full-text index together. Until then a search reads their terms.
    waiting = models.BooleanField()
    terms = models.TextField()  # SQLite takes an entry out of its index only when it is given them again
    # In full, those that their terms cut short. They are not indexed, and are null where they are very many.
    long_words = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(waiting=True), name="searchentry_waiting")]


class PairFilter(models.Model):
    """A Bloom filter of the entry with the same id. Each lies apart, so that thousands are quickly read."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    pairs = models.BinaryField()


class GramFilter(models.Model):
    """The other filter of that entry. `ingest.search.filters` says what they hold."""

    id = models.BigIntegerField(primary_key=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    grams = models.BinaryField()


class UnindexedRun(models.Model):
    """A run that the pipeline has yet to index from its stored text."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")

"""What calls are priced by, beside the price list that is installed."""

from django.db import models
from django.utils import timezone


class Price(models.Model):
    """A user's own price for a model, in dollars for a million tokens."""

    model = models.CharField(max_length=200, unique=True)
    input = models.FloatField()
    cache_read = models.FloatField()
    cache_write_5m = models.FloatField()
    cache_write_1h = models.FloatField()
    output = models.FloatField()


class DownloadedList(models.Model):
    """The price list that was last asked for. It is in the store so that all machines and backups have it."""

    digest = models.CharField(max_length=32)
    at = models.DateTimeField(default=timezone.now)
    bundled_version = models.TextField()  # of the genai-prices that was installed then
    data = models.BinaryField()  # last, so that SQLite can skip it

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ingest", "0017_gram_filter")]

    operations = [migrations.AddField("searchentry", "long_words", models.TextField(null=True))]

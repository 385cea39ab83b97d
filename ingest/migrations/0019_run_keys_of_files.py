from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ingest", "0018_recorded_calls")]

    operations = [migrations.AddField("importedfile", "run_keys", models.JSONField(null=True))]

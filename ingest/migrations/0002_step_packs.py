from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ingest", "0001_initial")]

    operations = [
        migrations.RenameModel("Part", "StepPack"),
        migrations.AlterField(
            "steppack",
            "run",
            models.ForeignKey("ingest.run", models.CASCADE, db_index=False, related_name="packs"),
        ),
    ]

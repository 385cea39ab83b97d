"""A stored run has no stage records after this, so every stage is due for it once."""

from django.db import migrations, models
from django.db.models import F, Q

_SUBJECTS = {
    "run": "ingest.run",
    "project": "ingest.project",
    "assembly": "ingest.assembly",
    "insight": "insights.insight",
}


class Migration(migrations.Migration):
    dependencies = [("ingest", "0004_stages"), ("insights", "0002_plain_names")]

    operations = [
        migrations.DeleteModel("Comparison"),
        migrations.RemoveIndex("analysis", "analysis_unreplayed"),
        migrations.RemoveField("analysis", "replayed"),
        migrations.RenameField("analysis", "version", "filed_under"),
        migrations.AlterField("analysis", "filed_under", models.CharField(blank=True, max_length=32)),
        migrations.AddField("analysis", "inputs", models.JSONField(default=dict)),
        migrations.CreateModel(
            "StageRecord",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, verbose_name="ID", serialize=False
                    ),
                ),
                ("stage", models.CharField(max_length=64)),
                *(
                    (
                        name,
                        models.ForeignKey(
                            to, models.CASCADE, null=True, db_index=False, related_name="stages"
                        ),
                    )
                    for name, to in _SUBJECTS.items()
                ),
                ("revision", models.IntegerField(null=True)),
                ("version", models.CharField(blank=True, max_length=32)),
                ("requested", models.IntegerField(default=0)),
                ("answered", models.IntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("open_attempts", models.IntegerField(default=0)),
                ("killed", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["stage", "version"], name="stage_version"),
                    models.Index(
                        fields=["stage"], condition=Q(requested__gt=F("answered")), name="stage_requested"
                    ),
                    models.Index(fields=["stage"], condition=Q(error__gt=""), name="stage_failed"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=(name, "stage"),
                        condition=Q(**{f"{name}__isnull": False}),
                        name=f"stage_of_{name}",
                    )
                    for name in _SUBJECTS
                ],
            },
        ),
    ]

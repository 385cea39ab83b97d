from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("insights", "0001_initial")]

    operations = [
        migrations.RenameModel("Tally", "PasswordTries"),
        migrations.RenameField("token", "digest", "secret_hash"),
        migrations.RenameField("invitation", "digest", "secret_hash"),
    ]

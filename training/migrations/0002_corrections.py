import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("occupancy", "0008_desk"),
        ("training", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="label",
            name="correction",
            field=models.ForeignKey(
                help_text="While it holds.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="occupancy.correction",
            ),
        ),
        migrations.AlterField(
            model_name="trainingframe",
            name="origin",
            field=models.CharField(
                choices=[
                    ("upload", "Upload"),
                    ("periodic", "Periodic"),
                    ("before_change", "Before Change"),
                    ("after_change", "After Change"),
                    ("correction", "Correction"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="DiscardedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("storage_key", models.CharField(max_length=300)),
                (
                    "lot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="occupancy.lot",
                    ),
                ),
            ],
        ),
    ]

#!/usr/bin/env python
import os
import sys

from django.core.management import execute_from_command_line

from insights.upkeep.startup import open_store

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    if sys.argv[1:2] == ["createsuperuser"]:  # it may be the first command that a new store sees
        open_store()
    execute_from_command_line()

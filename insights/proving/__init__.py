"""Tell from the real bills of later runs whether a setting is in force, and what it has saved."""

"""What several kinds use in their wording and their fixes."""

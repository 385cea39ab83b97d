"""Where traces come from, besides files that someone imports."""

"""The team's report and the charts, laid out once for pages, files and notices."""

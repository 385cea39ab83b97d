"""The figures that pages, the API and reports show. They all come from here, so they all agree."""

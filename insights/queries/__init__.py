"""Every figure that pages, the API and commands show."""

"""A thin file per command over the API."""

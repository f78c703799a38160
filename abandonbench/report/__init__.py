"""Terminal tables, plots, exports and the web page."""

"""A reasoning model in a browser tab, driven and checked by Python."""

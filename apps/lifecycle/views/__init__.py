"""The Settings tabs, and the pages that ask before something is deleted."""

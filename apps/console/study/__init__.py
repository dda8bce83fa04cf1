"""The actions of `study`."""

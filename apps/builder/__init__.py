"""The browser's path from uploads to a study. It writes the same study file that a person would."""

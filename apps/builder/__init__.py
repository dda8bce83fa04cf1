"""From uploads to a study, in the browser. It writes the same study file that a person would."""

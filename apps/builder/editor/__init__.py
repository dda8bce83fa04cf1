"""The form in which a study is designed. It is generated from the study file's settings."""

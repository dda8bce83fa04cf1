from django.dispatch import Signal

seat_finished = Signal()
"""Sent with `study_id`, once for each annotator, after their last answer is committed."""

found_full = Signal()
"""Sent with `study` before someone is turned away, so that a recruiter can free seats."""

answers_withdrawn = Signal()
"""Sent with `study_id` inside the transaction that erases an annotator's answers."""

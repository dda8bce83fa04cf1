from ml.progress import TimeEstimator, duration


def test_the_time_left_follows_the_pace_of_the_current_activity():
    reports = [
        (0, "training", 40, 100, None),
        (10, "training", 45, 100, 110),
        (11, "training", 45, 100, 109),
        (99, "training", 45, 100, 108),
        (100, "predicting", 0, 10, None),
        (103, "predicting", 1, 10, 27),
    ]
    pace = TimeEstimator(iter([now for now, *_ in reports]).__next__)
    assert [pace.seconds_left(*r[1:4]) for r in reports] == [r[4] for r in reports]


def test_durations_are_rounded():
    assert list(map(duration, [0.2, 89, 200, 9000])) == ["1 s", "89 s", "3 min", "2.5 h"]

import asyncio
import threading

from apps.jobs.turns import sleep_out_of_turn
from apps.server.lanes import TurnTakingLane


def test_requests_that_wait_for_a_job_leave_their_turns_to_others():
    lane, job_ended = TurnTakingLane("test", turns=1, capacity=4), threading.Event()

    def wait_for_the_job():
        for _ in range(1000):
            if job_ended.is_set():
                return "made"
            sleep_out_of_turn(0.01)
        return "gave up"

    async def requests():
        waiting = [lane.run(wait_for_the_job) for _ in range(3)]
        return await asyncio.gather(*waiting, lane.run(job_ended.set))

    assert asyncio.run(requests()) == ["made", "made", "made", None]

import os
import subprocess
import sys
import threading

import pytest

from bovw.runtime.workers import parallel_map


def meet(threads):
    """The threads of a map whose tasks all wait for each other."""
    barrier = threading.Barrier(threads, timeout=20)

    def task(_):
        barrier.wait()
        return threading.current_thread()

    return set(parallel_map(task, range(threads), threads))


def test_threads_are_kept_from_one_map_to_the_next():
    first = meet(3)
    assert len(first) == 3 and meet(3) == first


def test_a_task_left_behind_by_an_error_holds_up_no_later_map():
    started, release = threading.Event(), threading.Event()

    def task(item):
        if item == 0:
            started.wait(20)
            raise KeyError
        started.set()
        release.wait(60)

    with pytest.raises(KeyError):
        list(parallel_map(task, range(2), 2))
    assert len(meet(2)) == 2
    release.set()


def test_one_map_can_feed_another():
    assert list(parallel_map(abs, parallel_map(lambda n: -n, range(50), 2), 2)) == list(range(50))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_starts_its_own_threads():
    code = """if True:
        import os, signal
        from bovw.runtime.workers import parallel_map
        list(parallel_map(abs, range(20), 2))
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(sum(parallel_map(abs, range(5), 2)))
        raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 10

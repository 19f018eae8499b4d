import threading

import numpy as np
import pytest
from sklearn.svm import SVC, LinearSVC

from bovw.classify.svm import GramSvm, PrimalSvm


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("library", [SVC, LinearSVC])
def test_no_solver_runs_in_the_thread_that_takes_ctrl_c(monkeypatch, library, classes):
    threads, fit = set(), library.fit
    monkeypatch.setattr(library, "fit", lambda *given: threads.add(threading.current_thread()) or fit(*given))
    vectors, labels = np.eye(12), np.arange(12) % classes
    solver = GramSvm(vectors, labels, classes, 1) if library is SVC else PrimalSvm(vectors, labels)
    solver.solve(np.arange(12), 1)
    assert threads and threading.main_thread() not in threads

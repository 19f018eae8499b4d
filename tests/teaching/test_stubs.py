import pytest

from bovw.runtime.errors import BovwError
from bovw.teaching.stubs import make_stubs, read_solution

SOLUTION = '''\
SIDE = 16  # given
_SECRET = 3
_SHARED = 4

def given():
    return _shown()

def _shown():
    return _SHARED

# The trick is here.
@cache
def _trick():
    return _SECRET

def kmeans(points, k):
    """Cluster."""
    # First the trick.
    return _trick()

def svm_classify():
    """Another part."""
    return 1
'''


def test_stubs_keep_docstrings_and_givens_and_lose_the_rest():
    assert make_stubs(SOLUTION, {"kmeans"}) == (
        "SIDE = 16  # given\n_SHARED = 4\n\ndef given():\n    return _shown()\n\n"
        "def _shown():\n    return _SHARED\n\n"
        'def kmeans(points, k):\n    """Cluster."""\n    raise NotImplementedError("kmeans")\n'
    )


def test_a_main_block_goes_and_keeps_no_answer_alive():
    source = SOLUTION + '\nif __name__ == "__main__":\n    print(_trick(), svm_classify())\n'
    assert make_stubs(source, {"kmeans"}) == make_stubs(SOLUTION, {"kmeans"})


def test_a_function_that_is_missing_or_undocumented_is_named():
    with pytest.raises(BovwError, match="docstring for students: get_tiny_images, given"):
        make_stubs(SOLUTION, {"kmeans", "given", "get_tiny_images"})


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "Cannot read"), (b"def f(:", "line 1"), (b"\xff\0", "not valid")]
)
def test_a_bad_solution_file_is_refused(tmp_path, content, cause):
    if content:
        (tmp_path / "mine.py").write_bytes(content)
    with pytest.raises(BovwError, match=cause):
        read_solution(str(tmp_path / "mine.py"))

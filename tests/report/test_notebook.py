import pytest
from bs4 import BeautifulSoup

import bovw


def shown(thing):
    page = BeautifulSoup(thing._repr_html_(), "html.parser")
    assert not page.select("script, b, img:not([src^='data:image/'])")
    return page


@pytest.mark.parametrize(
    ("name", "rows", "plots"), [("evaluation", 5, 1), ("swept", 3, 2), ("reproduction", 3, 2)]
)
def test_a_result_shows_its_table_and_plots(request, name, rows, plots):
    page = shown(request.getfixturevalue(name))
    assert (len(page.select("tbody tr")), len(page.select("img"))) == (rows, plots)


def test_a_classifier_shows_its_model_once_it_is_fitted(oddly_named):
    model = bovw.SceneClassifier("baseline", words=7)
    assert "sk-estimator" in model._repr_html_()
    page = shown(model.fit(list(oddly_named.paths), oddly_named.labels))
    assert "<img src=x onerror=alert(1)>" in page.text
    assert "words7" in [row.text for row in page.select("tr")]
    assert model._repr_mimebundle_()["text/html"] == model.model_._repr_html_()


def test_an_explanation_shows_its_picture(evaluation, oddly_named):
    page = shown(bovw.explain(evaluation.model, oddly_named.paths[0], "</script>"))
    assert "Evidence for </script>" in page.text and page.img["src"].startswith("data:image/png")

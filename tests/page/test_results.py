import numpy as np
import pytest

from lab.page.results import begin, claim, result


def test_in_jupyter_drift_and_false_claims_explain_themselves(shown):
    begin("01-tokenization")
    result("word_tokens", np.int64(203_839))
    claim("True things pass in silence", np.True_)
    assert shown == []
    result("word_tokens", 5)
    claim("Pigs fly", False)
    assert "expected 203839, found 5" in shown[0]["text/plain"]
    assert "Pigs fly" in shown[1]["text/plain"]


def test_in_jupyter_a_missing_reference_does_not_stop_the_page(shown):
    begin("no-such-page")
    assert "no-such-page.json" in shown[0]["text/plain"]


@pytest.mark.parametrize("condition", ["a non-empty string", [False], 3, (False for _ in "a")])
def test_a_claim_that_could_not_fail_is_refused(condition):
    with pytest.raises(TypeError):
        claim("Anything", condition)


@pytest.mark.parametrize("options", [{"kind": "roughly"}, {"spread": 0.1}])
def test_only_trained_results_have_a_spread(options):
    with pytest.raises(ValueError):
        result("loss", 1.0, **options)

import pytest

from unischema import Settings, UnischemaError, train
from unischema.model.settings import settings_for
from unischema.training.defaults import resolve


@pytest.mark.parametrize(
    ("typed", "letters"),
    [
        ("efn", "NFE"),
        ("N, F", "NF"),
        ("ComplEx+rescal", "CB"),
        ("F,entities", "FE"),
        ("neighbourhood,latent", "NF"),
        ("Latent features", "F"),
        ("B,P,R", "PRB"),
        ("FM", "FM"),
    ],
)
def test_components_by_letter_or_name(typed, letters):
    assert Settings(components=typed).components == letters


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"components": "NZ"}, "not known"),
        ({"components": "bpr"}, "mean the optimizer 'bpr'"),
        ({"components": "NMF"}, "mean the optimizer 'nmf'"),
        ({"components": "fm"}, "mean the component 'machine'"),
        ({"components": "paper"}, "mean the preset 'paper'"),
        ({"components": "neighborhood"}, "mean the component 'neighbourhood'"),
        ({"components": "deep"}, "not known"),
        ({"components": ""}, "not known"),
        ({"components": "N", "optimizer": "als"}, "fits F"),
        ({"optimizer": "adam"}, "no optimizer"),
        ({"dim": 0}, "without vectors"),
        ({"epochs": 2.5}, "whole number"),
        ({"holdout": float("nan")}, "holdout"),
        ({"machine_features": "colour"}, "no features"),
        ({"preset": "best"}, "no preset"),
        ({"epoch": 3}, "no setting"),
    ],
)
def test_a_senseless_setting_says_why(options, cause):
    with pytest.raises(UnischemaError, match=cause):
        settings_for(**options)


def test_options_override_a_preset():
    settings = settings_for("paper", components="F", dim=None)
    assert (settings.components, settings.dim, settings.epochs) == ("F", 100, 1000)


def test_the_default_suits_the_data(facts_of):
    text = facts_of(("a", "X at Y", "b"), ("a", "employer", "b"))
    assert resolve(Settings(), text).components == "FPWSKR"
    assert resolve(Settings(), facts_of(("a", "employer", "b"))).components == "RC"
    assert resolve(Settings(), facts_of(("a", "city"))).components == "FPS"


def test_a_component_that_the_facts_cannot_feed_says_so(facts_of):
    with pytest.raises(UnischemaError, match="needs text patterns"):
        train(facts_of(("a", "employer", "b")), components="W")

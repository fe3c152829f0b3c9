from xml.etree import ElementTree

import pytest

from footfall import SettingsError


def read(plot, label):
    """The figures of one layer's first side."""
    readout = plot.chart.readout
    (layer,) = (layer for layer in readout["layers"] if layer["label"] == label)
    return [readout["figures"][slot] for slot in layer["slots"][0]]


def test_an_outlook_plots_its_forecast_as_a_whole_svg_file(museums, tmp_path):
    name = "Sir John Soane's Museum"
    plot = museums.outlook.plot(name)
    assert read(plot, "Forecast") == museums.outlook.expected.loc[name].round().tolist()
    drawing = ElementTree.parse(plot.save(tmp_path / "plot.svg")).getroot()
    assert {name, "95% range", "2021"} <= set(drawing.itertext()) and plot._repr_svg_().startswith("<svg")
    assert museums.outlook.plot().chart.title == "All series"
    assert "预测值" in museums.outlook.plot(name, language="zh").svg


def test_an_outlook_in_money_plots_its_past_in_money_too(museums):
    plot = museums.outlook.in_money(10).plot("Tate")
    assert read(plot, "Actual")[-1] == round(10 * museums.actual("Tate").iloc[-1])


def test_an_impact_plots_what_was_expected(museums):
    (impact,) = museums.assessment.impacts
    expected = impact.monthly.query("series == 'Tring'").expected
    assert read(impact.plot("Tring"), "Expected without the event") == expected.round().tolist()


def test_a_plot_says_what_it_cannot_do(museums, tmp_path):
    with pytest.raises(SettingsError, match=r"Choose from .*Tring"):
        museums.outlook.plot("Trng")
    with pytest.raises(SettingsError, match=r"Name it .*plot\.svg"):
        museums.outlook.plot().save(tmp_path / "plot.png")

from xml.etree import ElementTree

import pandas as pd

from unischema.ui.explain.waterfall import waterfall


def rows_of(*terms):
    frame = pd.DataFrame(terms, columns=["component", "reason", "contribution"])
    return list(ElementTree.fromstring(waterfall(frame)))


def test_each_bar_starts_where_the_last_one_ended():
    rows = rows_of(("N", "a", 2.0), ("N", "b", 1.0), ("F", "c", -4.0))
    assert [row[2].text for row in rows] == ["+3.00", "-4.00", "-1.00"]
    assert [row[1][1].get("style").partition("; background")[0] for row in rows] == [
        "left: 25.0%; width: 75.0%",
        "left: 0.0%; width: 100.0%",
        "left: 0.0%; width: 25.0%",
    ]


def test_a_reason_stays_text():
    name = '"><img src="x"> & $a$'
    step, _ = rows_of(("N", name, 0.0))
    assert step[0].text == step.get("title") == name

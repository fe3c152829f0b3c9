"""Publishers' sheets with months across, whose rows stand in sections."""


def test_a_years_total_before_the_months_names_nothing_and_sections_that_recur_nest(figures):
    def section(name, size):
        rows = {name: 3 * size, "  North": size, "  South": 2 * size}
        return [f"{label},{2 * value + 3},{value},{value + 3}" for label, value in rows.items()]

    sizes = [
        ("Residents", 50),
        ("Nationals", 41),
        ("Foreign", 17),
        ("Others", 700),
        ("Nationals", 130),
        ("Foreign", 610),
    ]
    rows = ["Arrivals 2025", "Airport,Zusammen,Months", ",,Jan,Feb", *(row for one in sizes for row in section(*one))]
    found = figures("\n".join(rows))
    assert len(found) == 18
    assert (found["Residents / Foreign / North"]["2025-01"], found["Others / Nationals"]["2025-02"]) == (17, 393)
    assert found["Others / South"] == {"2025-01": 1400, "2025-02": 1403}


def test_a_label_that_repeats_its_blocks_year_is_one_series_but_a_name_keeps_its_year(figures):
    block = "{0} ¶ Site,Jan,Feb ¶ Mill,2,{1} ¶ Zoo,2,3 ¶ Fort,1,1 ¶ Expo 2020,7,5 ¶ Total {0},12,{2}"
    found = figures(f"{block.format(2019, 6, 15)} ¶ {block.format(2020, 8, 17)}")
    assert list(found) == ["Expo 2020", "Fort", "Mill", "Total", "Zoo"]
    assert found["Total"] == {"2019-01": 12, "2019-02": 15, "2020-01": 12, "2020-02": 17}

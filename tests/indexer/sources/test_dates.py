from datetime import UTC, date, datetime

import pytest
from babel import Locale

from tests.indexer.sources.reading import read, refusal


def dated(*values):
    return [{"id": number, "title": "x", "created": value} for number, value in enumerate(values)]


def days(rows, **options):
    return [question.created.date() for question in read(rows, **options).questions]


@pytest.mark.parametrize(
    "written",
    [
        "2021-03-25T17:20:00Z",
        "2021-03-25T19:20:00.000+0200",
        "2021-03-25 17:20:00 UTC",
        "2021-03-25 10:20 PDT",
        "2021/03/25 17:20",
        "25/Mar/21 5:20 PM",
        "25/03/2021 17:20",
        "3/25/21 5:20 pm",
        "25.03.2021 17:20",
        "March 25, 2021 at 5:20 PM",
        "Thu, 25 Mar 2021 17:20:00 GMT",
        "Thu Mar 25 2021 19:20:00 GMT+0200 (Eastern European Time)",
        "17:20 25/03/2021",
        "25.3.2021 klo 17.20",
        "25/03/2021, 17:20 h",
        "2021年3月25日 17時20分",
        "2021-03-25 18:20:00 +0100 CET",
        "2021-03-25T18:20+01:00[Europe/Paris]",
        "/Date(1616692800000)/",
        "1616692800",
        1616692800.0,
        1616692800000,
        "44280.7222222",
        datetime(2021, 3, 25, 17, 20),
    ],
)
def test_every_spelling_gives_the_same_moment_in_utc(written):
    created = read(dated(written)).question.created
    assert created == datetime(2021, 3, 25, 17, 20, tzinfo=UTC)
    assert created.tzinfo is UTC


@pytest.mark.parametrize("written", ["", " ", None, "NULL", "N/A", float("nan")])
def test_an_empty_date_is_none(written):
    assert read(dated(written)).question.created is None


@pytest.mark.parametrize("written", ["soon", "March 4", "2021-02-30", 7, True, "1e999", "9" * 70])
def test_what_is_no_date_is_a_bad_record(written):
    assert "is not a date" in refusal(dated(written))


def test_an_ambiguous_date_names_the_flag_that_settles_it():
    rows = dated("03/04/21", "05/06/21")
    assert "'03/04/21'" in refusal(rows)
    assert "--date-order" in refusal(rows, skip_bad=True)
    assert days(rows, date_order="dmy") == [date(2021, 4, 3), date(2021, 6, 5)]
    assert days(rows, date_order="mdy") == [date(2021, 3, 4), date(2021, 5, 6)]


@pytest.mark.parametrize(
    "written", ["5:20 PM 03/04/2021", "sam. 03/04/2021", "3 4 2021", "'03/04/2021"]
)
def test_nothing_around_an_ambiguous_date_hides_it(written):
    assert "--date-order" in refusal(dated(written))
    assert days(dated(written), date_order="dmy") == [date(2021, 4, 3)]


def test_a_much_later_row_settles_the_order():
    assert days(dated(*["03/04/21"] * 500, "13/04/21"))[0] == date(2021, 4, 3)
    assert days(dated(*["03/04/21"] * 500, "04/13/21"))[0] == date(2021, 3, 4)


def test_another_date_settles_the_order_and_a_version_does_not():
    row = dated("03/04/21")[0]
    assert days([row | {"updated": "25/04/21"}]) == [date(2021, 4, 3)]
    assert "--date-order" in refusal([row | {"version": "1.13.10"}])


def test_dates_in_both_orders_are_refused():
    assert "record 2" in refusal(dated("13/04/21", "04/13/21"))


def test_a_year_of_two_digits_may_come_first():
    assert "--date-order ymd for 2021-03-14" in refusal(dated("21/03/14", "22/03/14"))
    assert days(dated("21/03/14"), date_order="ymd") == [date(2021, 3, 14)]
    assert days(dated("21/03/14"), date_order="dmy") == [date(2014, 3, 21)]


@pytest.mark.parametrize(
    ("other", "day"),
    [
        ("21/03/99", date(2014, 3, 21)),
        ("99/03/21", date(2021, 3, 14)),
        ("02/04/14", date(2014, 3, 21)),
        ("21/04/02", date(2021, 3, 14)),
    ],
)
def test_other_rows_settle_where_the_year_is(other, day):
    assert days(dated("21/03/14", other))[0] == day


@pytest.mark.parametrize(
    "written",
    [
        "05/févr./24 7:31 PM",
        "05/FÉVR./24 19:31",
        "5. Februar 2024 um 19:31 Uhr",
        "5 de febrero de 2024 7:31 p. m.",
        "05/fev/24 7:31 PM",
        "05/lut/24 7:31 PM",
        "05/фев/24 19:31",
        "5 февраля 2024 г. 19:31",
        "05/Şub/24 7:31 ÖS",
        "05/2월/24 7:31 오후",
        "05/二月/24 7:31 下午",
        "2024/02/05 午後7:31",
        "2024年2月5日 19:31",
        "Mo., 05.02.2024 19:31",
        "Mo, 5 Feb. 2024 19:31:00 +0000",
        "lun., 5 févr. 2024 20:31:00 +0100",
        "lundi 5 février 2024 à 19:31",
    ],
)
def test_months_are_read_in_other_languages(written):
    assert read(dated(written)).question.created == datetime(2024, 2, 5, 19, 31, tzinfo=UTC)


@pytest.mark.parametrize(
    "language",
    [
        "cs",
        "da",
        "de",
        "es",
        "fi",
        "fr",
        "hu",
        "it",
        "nb",
        "nl",
        "pl",
        "pt",
        "ro",
        "ru",
        "sv",
        "tr",
    ],
)
def test_every_short_month_of_a_language_is_its_own(language):
    months = Locale(language).months["format"]["abbreviated"]
    rows = dated(*(f"20/{months[number]}/24 9:00 AM" for number in range(1, 13)))
    assert days(rows) == [date(2024, number, 20) for number in range(1, 13)]


@pytest.mark.parametrize("none", ["0001-01-01T00:00:00Z", "9999-12-31 23:59:59.9999999"])
def test_the_first_and_the_last_possible_day_stand_for_no_date(none):
    rows = [{"title": "a", "created": none, "closed": none, "state": each} for each in ("", "Done")]
    unknown, done = read(rows).questions
    assert (unknown.created, unknown.closed, bool(done.closed)) == (None, None, True)

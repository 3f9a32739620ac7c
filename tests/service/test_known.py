"""Known plates as people type and list them, and the settings file."""

import re
import unicodedata
from datetime import date, datetime
from pathlib import Path

import pytest
from pydantic import ValidationError

from platewise import UsageError
from platewise.service.known import Known
from platewise.service.settings import read_settings
from platewise.service.sheets import changes, from_csv


@pytest.mark.parametrize(
    ("typed", "text"),
    [("TÜ-GG 704", "TUGG704"), ("åsa 72", "ASA72"), ("7", "7"), ("A/1", "A1"), ("34A-368.37", "34A36837"),
     ("\u200fأ ب ج ١٢٣", "123جب\u0627"), ("۱۲ ب ۳۴۵ ایران ۶۷", "12ب34567"), ("123 تونس 4567", "123TU4567"),
     ("ب 12 أ", "\u062712ب"), ("ĐA 123-AB", "DA123AB"), ("DL 10 CAB 1234", "DL10CAB1234")],
)  # fmt: skip
def test_a_plate_is_taken_as_people_type_it_and_keeps_that_form(typed, text):
    entry = Known(plate=typed)
    assert (entry.plate, entry.printed) == (text, typed)
    assert Known.model_validate_json(entry.model_dump_json()) == entry
    assert Known.model_validate(entry.model_dump() | {"plate": "X 1"}).printed == "X 1"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("AB12CDE / XY34ZZZ", "more than one"), ("AB12 CDE XY34 ZZZ", "more than one"), ("A1/B2", "more than one"),
     ("AB12CDE (old)", "'('"), ("#AB12", "'#'"), ("AB12*", "no wildcards"), ("\u0416123", "never be read"),
     (" - ", "1 to 14")],
)  # fmt: skip
def test_what_is_not_one_plate_is_refused(typed, cause):
    with pytest.raises(ValidationError, match=re.escape(cause)):
        Known(plate=typed)


@pytest.mark.parametrize(
    "content",
    [
        "plate,name,until,remarks\nAB12CDE,Café\u00a0van,17 May 2031,x\n".encode(),
        "plate,name,until\nAB12CDE,Café van,5/17/2031\n".encode(),
        "plate,name,valid_until\nAB12CDE,Café van,2031-05-17\n".encode(),
        "\ufeffPlate;Name;Valid until;Notes\r\nab12 cde;Café van;17.05.2031;x\r\n;;;\r\n".encode(),
        'Plates, by owner,,\n\nName , Licence Plate,Expires\n"Café van", AB-12-CDE,2031/5/17'.encode("cp1252"),
        "Plates\nReg\tOwner\tUntil\nAB12CDE\tCafé van\t2031-05-17 00:00:00\n".encode("utf-16"),
    ],
)
def test_csv_as_people_save_it(content):
    (entry,) = from_csv(content)
    assert (entry.plate, entry.name, entry.valid_until) == ("AB12CDE", "Café van", date(2031, 5, 17))


def test_an_office_s_headings_are_understood_or_passed_over():
    headings = "No.;Vehicle Registration;First name;Last name;Phone number;Bay;Make/Model;First day;Status"
    table = f"Staff 2031\n{headings}\n1;TÜ-GG 704;Night;Porter;555 0100;4;Van;2031-05-17;\n"
    expected = [Known(plate="TÜ-GG 704", name="Night Porter", valid_from="2031-05-17")]
    assert from_csv(table.encode()) == from_csv(table.encode("cp1252")) == expected


@pytest.mark.parametrize(
    "content",
    ["plate,name\n#XY34ZZZ,Left\n# a note\nAB12CDE,", "name,plate\n# Left,XY34ZZZ\nLeft,//XY34ZZZ\n,AB12CDE",
     '# from 2031\nplate,address\nAB12CDE,"Flat 1,\n4 Mill Lane, Town"\n', "Plates\nplate\nAB12CDE"],
)  # fmt: skip
def test_comments_titles_and_notes_are_no_entries(content):
    assert from_csv(content.encode()) == [Known(plate="AB12CDE")]


def test_an_import_takes_the_place_of_the_last_one_of_its_name():
    stored = {
        1: Known(plate="STAYS1", sheet="staff"),
        2: Known(plate="LEFT1", sheet="staff"),
        3: Known(plate="CHANGED1", sheet="staff"),
        4: Known(plate="CHANGED1", sheet="visitors"),
        5: Known(plate="CHANGED1"),
        6: Known(plate="CHANGED1", denied=True),
        7: Known(plate="BYHAND1"),
    }
    listed = from_csv(b"plate,hours\nSTAYS1\nCHANGED1,08:00-17:00\nNEW1\nNEW1")
    added, removed = changes(stored, listed, "staff")
    assert [(entry.plate, entry.sheet) for entry in added] == [("CHANGED1", "staff"), ("NEW1", "staff")]
    assert list(removed) == [2, 3, 5]
    assert list(changes(stored, listed, "staff", everything=True).removed) == [2, 3, 4, 5, 6, 7]


def test_an_import_outdates_an_entry_that_was_typed_with_o_for_zero():
    by_hand = Known(plate="ABO123")
    _, changed, _ = changes({1: by_hand}, from_csv(b"plate,hours\nAB0123,08:00-17:00"), "staff").sorted_out()
    assert [(before, after.hours) for before, after in changed] == [(by_hand, "08:00-17:00")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("AB12CDE,denied", "no column is headed 'plate'"),
        ("plate,allowed,bay,Status,\nAB12CDE,no,4,Mon,x", "unknown: 'allowed', 'Status', column 5"),
        ("plate,reg\nAB12CDE,XY34ZZZ", "repeated: 'reg'"),
        ('plate,name,denied\nAB12CDE,"Flat 1,\nXY34ZZZ,Flat 3,yes', "line 2 is not CSV"),
        ('plate,name,denied\nXY34ZZZ,"Flat 3,yes\n', "line 2 is not CSV"),
        ('plate,name,denied\nAB12CDE,"Flat 1,\nXY34ZZZ,Flat 3",yes', "line 2 opens a quote"),
        ("plate,name\nAB12CDE / XY34ZZZ,Flat 1", "line 2, plate: 'AB12CDE / XY34ZZZ' looks like more than one"),
        ('plate\n"AB12\nXY34"', "more than one plate"),
        ("Staff\nplate,name\nAB12CDE,A\n\nVisitors\nplate,name\nXY34ZZZ,B", "line 6 is a second row of headings"),
        ("plate\nAB12CDE\nplate,name\nXY34ZZZ,B", "line 2 has a plate above the headings"),
        ("plate,name\nAB12CDE,A\n\nBANNED\nXY34ZZZ,B", "line 4: 'BANNED' looks like a title"),
        ("flat,plate,denied\n#4,AB12CDE,yes", "line 2 may or may not be a comment"),
        ("plate,denied\n#REF!,yes", "line 2, plate"),
        ("plate,name\n,Van", "line 2, plate: it is empty"),
        ("plate,until\nAB12CDE,01/02/2031", "line 2, valid_until: '01/02/2031' is not clearly one day"),
        ("plate,until\nAB12CDE,May 2031", "is not clearly one day"),
        ("plate\n1.23E+05", "spreadsheet"),
        ("plate\nAB12*", "no wildcards"),
        ("plate,denied\nAB12CDE,perhaps", "line 2, denied"),
        ("plate,hours\nAB12CDE,9-5", "24-hour clock"),
        ("plate,name\nAB12CDE,Van,yes", "more cells"),
    ],
)
def test_an_unclear_csv_is_refused_with_its_line(content, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        from_csv(content.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("keep_day = 30", "unknown key 'keep_day': did you mean 'keep_days'?"),
        ("keep_days = 0", "keep_days: Input should be greater than 0"),
        ('[http]\ntoken = "s3cret"', "http.token: use at least 16 characters"),
        ('[cameras]\nname = "gate"', "write [[cameras]]"),
        ('[[cameras]]\nname = "gate"', "cameras[1].url: it is missing"),
        ('[[cameras]]\nname = "Front Gate"\nurl = "rtsp://a:s3cret@h"', "cameras[1].name: use only lower-case"),
        ('[[cameras]]\nname = "a"\nurl = "0"\nzones = ["1,2,3"]', "cameras[1].zones[1]: '1,2,3' is no area"),
        ('[[cameras]]\nname = "a"\nurl = "0"\nentry = "left"\nexit = "left"', "cameras[1]: a vehicle cannot enter"),
        ('[[webhooks]]\nurl = "http://127.0.0.1/s3cret"', "webhooks[1].events: it is missing"),
        ('[[webhooks]]\nurl = "http://127.0.0.1/"\nevents = ["pass"]\nheaders = {Key = "s3creté"}', "only ASCII"),
        ('[http]\nprivate_key = "key.pem"', "http: private_key does nothing alone"),
        ("[mqtt]\nhost = broker", "line 2"),
    ],
)
def test_a_mistake_in_the_settings_names_its_key_and_fix(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(UsageError, match=re.escape(message)) as caught:
        read_settings(tmp_path / "s.toml")
    assert "s3cret" not in str(caught.value)


def test_the_sample_settings_and_those_in_the_docs_load(tmp_path):
    root = Path(__file__).parents[2]
    assert read_settings(root / "examples/platewise.toml").keep_days == 30
    blocks = re.findall(r"```toml\n(.*?)```", (root / "docs/recipes.md").read_text(), re.DOTALL)
    for block in blocks:
        (tmp_path / "s.toml").write_text(block)
        read_settings(tmp_path / "s.toml")
    assert len(blocks) >= 2


def test_korean_and_chinese_plates_are_known_in_their_own_characters_or_refused():
    table = "plate\n12가 3456\n苏A·\uff1112345\n"
    for content in (table.encode(), unicodedata.normalize("NFD", table).encode("utf-16")):
        assert [entry.plate for entry in from_csv(content)] == ["12가3456", "苏A112345"]
    for text, code_page in (("12가3456", "cp949"), ("苏A12345", "gbk"), ("12ب34567", "cp1256")):
        with pytest.raises(UsageError, match="UTF-8"):
            from_csv(f"plate\n{text}\n".encode(code_page))


@pytest.mark.parametrize(
    ("typed", "days"),
    [("Mon-Fri", "mon tue wed thu fri"), ("weekends", "sat sun"), ("Fri to Mon", "mon fri sat sun"),
     ("Tues. and Thursdays", "tue thu"), (["sun", "mon"], "mon sun"), ("Every day", ""), ("", "")],
)  # fmt: skip
def test_weekdays_are_taken_as_people_write_them(typed, days):
    assert Known(plate="AB12", weekdays=typed).weekdays == tuple(days.split())


@pytest.mark.parametrize("typed", ["30", "yes", "T", "mon-wed-fri", "not Sunday", "mon-", ","])
def test_unclear_weekdays_refuse_the_list(typed):
    with pytest.raises(UsageError, match="line 2, weekdays"):
        from_csv(f'plate,Days\nAB12CDE,"{typed}"'.encode())


def test_a_night_shift_belongs_to_the_weekday_on_which_it_begins():
    entry = Known(plate="AB12", weekdays="fri", hours="22:00-06:00")
    assert entry.why_not("gate", datetime(2031, 5, 17, 5)) is None  # a Saturday
    assert entry.why_not("gate", datetime(2031, 5, 17, 23)) == "it is not allowed on Saturdays"

"""CSV files and workbooks: which cells are data, what they are worth, and what the profile says of them."""

import datetime
import io
import random
import re

import openpyxl
import pytest

from tabthink.documents.readers import read_document
from tabthink.documents.readers.workbooks.formats import cell_of_number
from tests.support.documents import FIXTURES, fixture, repacked, sections, text

SALES = (FIXTURES / "sales.csv").read_text(encoding="utf-8")


def clean(text, encoding="utf-8"):
    return read_document("a.csv", text.encode(encoding))[1]["a.csv"].decode()


def workbook(*rows, merged=(), hidden=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    for number in hidden:
        book.active.row_dimensions[number].hidden = True
    book.save(file)
    return file.getvalue()


def profiles(data):
    """`data` is a workbook, or a CSV file's lines with slashes between them."""
    read = (
        sections("a.xlsx", data)
        if isinstance(data, bytes)
        else sections("a.csv", data.replace(" / ", "\n").encode())
    )
    return [section.profile for section in read if section.profile]


def figures(data):
    """For each table, its number of rows and then the sums that it states."""
    return [
        [*map(float, re.findall(r"(?:^A table of|; sum) (-?[\d.]+)", profile))] for profile in profiles(data)
    ]


@pytest.mark.parametrize("name", ["sales.csv", "sales.xlsx"])
def test_a_table_s_profile(name):
    document, files = read_document(name, fixture(name))
    assert document.sections[0].profile.splitlines()[:5] == [
        "A table of 4 rows and 4 columns.",
        "- Fruit: text; 3 distinct, most often Apple (2)",
        "- Sold: integer; 3 to 1200; mean 305; median 8.5; sum 1220",
        "- Price: number; 1.5 to 1234.5; mean 412.75; median 2.25; sum 1238.25; 1 missing",
        "- Day: date; 2026-01-13 to 2026-02-02",
    ]
    (file,) = [file for file in files if repr(file) in document.sections[0].profile]
    assert files[file].decode() == SALES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_a_csv_as_excel_saves_it_reads_as_the_clean_one(encoding):
    saved = (
        "Sales, first quarter;;;\r\n;;;\r\nFruit;Sold;Price;Day\r\nApple;1.200;1,5 €;13.01.2026\r\n;;;\r\n"
        "Crème;3;2,25 €;14.01.2026\r\nPear;7;1.234,5 €;01.02.2026\r\nApple;10;n/a;02.02.2026\r\nTotal;1.220;;\r\n"
    )
    assert clean(saved, encoding) == SALES


@pytest.mark.parametrize(
    ("saved", "read"),
    [
        ("姓名,分数\n张三,90\n", "姓名,分数\n张三,90\n"),
        ("sep=;\na;b\n1,5;2\n", "a,b\n1.5,2\n"),
        ('a\tb\n"x\ny"\t(1,000.50)\n', 'a,b\n"x\ny",-1000.50\n'),
        ("a,b\nkg,cm\n1,2\n3,4\n", "a kg,b cm\n1,2\n3,4\n"),
        ("a,b\n,$\nx,2\ny,4\n", "a,b $\nx,2\ny,4\n"),
        ("a,b\nx,unknown\ny,2\nz,4\n", "a,b\nx,unknown\ny,2\nz,4\n"),
        ('a,b\n1.200,"1,5"\n', "a,b\n1200,1.5\n"),
        ("```csv\na,b\nx,2\n```\n", "a,b\nx,2\n"),
        ("d,n\n13 Jan 2026,１２\n", "d,n\n2026-01-13,12\n"),
        ("Preis\n1,5\n2,25\n", "Preis\n1.5\n2.25\n"),
        ('a,b\n"1,250","3,4"\n"2,400",7\n"1,100",2\n', 'a,b\n1250,"3,4"\n2400,7\n1100,2\n'),
        ('a,b\nx," $(200.00)"\ny, $-   \n', "a,b\nx,-200.00\ny,0\n"),
        ("a,b\nx,1/13/2026 9:05\ny,2/1/2026 1:30 PM\n", "a,b\nx,2026-01-13 09:05\ny,2026-02-01 13:30\n"),
        ("a,b,c\n-,$,-\nx,2,5\ny,9,7\n", "a,b $,c\nx,2,5\ny,9,7\n"),
        ('a\tb\n"Night\t1\nDay\t5\n', 'a,b\n"""Night",1\nDay,5\n'),
        ("zip,n\n01234,1\n", "zip,n\n01234,1\n"),
        ("1,2\n3,4\n", "column 1,column 2\n1,2\n3,4\n"),
        (",n\nx,1\ny,2\nz,3\n", "column 1,n\nx,1\ny,2\nz,3\n"),
        ("a;b;c\n1.5;2.25;x\n", "a,b,c\n1.5,2.25,x\n"),
        ("note\nyes, please\nno\nmaybe\nlater\n", 'note\n"yes, please"\nno\nmaybe\nlater\n'),
        ("d,n\n01/13/2026,1\n02/01/2026,2\n", "d,n\n2026-01-13,1\n2026-02-01,2\n"),
    ],
)
def test_other_spellings(saved, read):
    assert clean(saved) == read


def test_what_reads_two_ways_is_said_to():
    profile = sections("a.csv", b"n;day\n1.234;01/02/2026\n")[0].profile
    assert "- n: number; ambiguous: 1.234 may be 1.234 or 1234\n" in profile
    assert "ambiguous: day or month first in 01/02/2026" in profile
    assert "mostly numbers, but not 'about 4'" in sections("a.csv", b"n\n1\n2\nabout 4\n")[0].profile


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Item,Cost / Rent,900 / Power,80 / Water,20 / What we spent,1000", [[3, 1000]]),
        ("Area,Shop,Sales / N,A,100 / N,B,200 / N Total,,300 / S,C,50 / S Total,,50 / All,,350", [[3, 350]]),
        (
            "Row,Sales / North,347 / Ann,120 / Bo,227 / South,531 / Cy,411 / Di,120 / Grand Total,878",
            [[4, 878]],
        ),
        ("Land,People / World,8045 / Asia,4753 / Africa,1460 / Europe,742 / Others,1090", [[4, 8045]]),
        ("Item,Qty,Sum / Pen,3,7.5 / Ink,2,18 / ,Subtotal,25.5 / ,Tax,5.1 / ,Total,30.6", [[2, 5, 25.5]]),
        ("Name,Score / Ann,71 / Ben,64 / Cy,88 / Average,74.3 / Max,88", [[3, 223]]),
        ("Date,Text,Sum / 2026-01-03,A,-4.5 / 2026-01-04,B,10 / Closing balance,,105.5", [[2, 5.5]]),
        (
            "Item,Cost / Rent,900 / Power,85 / Water,23 / Brought forward,1008 / Phone,30 / Total,1038",
            [[4, 1038]],
        ),
        # These have no labels at all.
        ("Qty,Cost / 1,900 / 2,100 / 4,4000 / 7,5000", [[3, 7, 5000]]),
        ("Lot,Cost / 1,917 / 2,134 / 3,4020 / ,5071", [[3, 6, 5071]]),
        ("Step,Height / 1,10 / 2,20 / 3,30 / 4,45", [[4, 10, 105]]),
        ("Price / 1.5 / 2.25 / 3.75", [[3, 7.5]]),
        ("x,y / 1,1 / 2,4 / 3,9 / 4,16", [[4, 10, 30]]),
        # These only look like totals.
        ("Company,Revenue / Shell,300 / Total,250 / BP,200", [[3, 750]]),
        ("Company,Land,Revenue / Shell,UK,300 / BP,UK,200 / Total,France,400", [[3, 900]]),
        ("Month,Sales / Jan,100 / Feb,200 / Mar,300", [[3, 600]]),
        ("Fruit,Sold,Price / Apple,3,2.5 / Pear,7,4 / Apple,10,", [[3, 20, 6.5]]),
        # These only look like a header, units or remarks.
        ("Year,Sold / 2020,2025 / 2021,1050 / 2022,900", [[3, 6063, 3975]]),
        ("Name,Maths,Art / Ann,absent,absent / Ben,71,64 / Cy,88,90", [[3, 159, 154]]),
        ("2026-01-03,Grocer,-42.10 / 2026-01-05,Salary,2000.00", [[2, 1957.9]]),
        (
            "Task,Owner,Due / Job 1,Ann,2026-01-11 / Job 2,Ann,2026-01-12 / Paint the hall,, / Fix the gate,,",
            [[4]],
        ),
        (
            "Account,Checking / Period,May /  / Date,Payee,Sum / 2026-01-03,A,-42 / 2026-01-05,B,2000",
            [[2, 1958]],
        ),
        ("Income,Sum / Wage,3000 / Gifts,400 / Expense,Sum / Rent,900 / Power,180", [[2, 3400], [2, 1080]]),
        ("Item,Cost / A,10 / B,#REF! / C,25", [[3, 35]]),
    ],
)
def test_which_rows_are_data(lines, expected):
    assert figures(lines) == expected


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ("Item,Cost / Rent,900 / Power,80 / Water,20 / Total,1100", "row 5 (Total) may be a total or data"),
        ("Item,Cost / Rent,900 / Power,100 / Wages,1000", "row 4 (Wages) may be a total or data"),
        (
            "Line,Sum / Sales,700 / Fees,90 / Total in,790 / Rent,300 / Pay,110 / Total out,410 / Left,380",
            "row 8 (Left) subtracts",
        ),
        ("Day,Paid / 2026-01-03,917 / 2026-01-09,134 / 2026-01-20,4020 / 2026-01-31,5071", "row 5"),
        ("a,b / x,1,250 / y,900 / z,80", "row 2 has more cells than the header"),
        ("Account,Checking / Payee,Amount / Grocer,-42 / Rent,-800", "its header may be row 1 or row 2"),
        ("Item,Cost / Rent,900 / Power,85 / Water,23 /  / Tax rate,0.2", "row 6 (Tax rate) stands apart"),
    ],
)
def test_an_unsure_layout_has_no_figures_and_says_why(lines, why):
    assert figures(lines) == [[]]
    assert why in profiles(lines)[0]


def test_a_total_under_a_table_without_labels_is_never_counted_as_data():
    dice, sure = random.Random(0), 0
    for _ in range(200):
        width, scale = dice.randint(1, 4), dice.choice([1, 50])
        rows = [[scale * dice.randint(1, 40) for _ in range(width)] for _ in range(dice.choice([3, 4, 12]))]
        sums = [sum(column) for column in zip(*rows, strict=True)]
        lines = [["Red", "Green", "Blue", "Grey"][:width], *rows, *[sums] * dice.randrange(2)]
        found = figures(" / ".join(",".join(map(str, line)) for line in lines))
        assert found in ([[]], [[len(rows), *sums]]), lines
        sure += found != [[]]
    assert sure > 170


def test_a_form_is_no_table():
    assert profiles("Name,Ann Lee / Born,1990-05-01 / Children,2 / Income,1840") == []


def test_many_receipts_from_a_company_named_total_are_all_data():
    dice = random.Random(0)
    rows = [
        (dice.choice(["BP", "Shell", "Total"]), dice.randint(1, 9), dice.choice(["", "late"]))
        for _ in range(1500)
    ]
    lines = ["Shop,Litres,Note", *(",".join(map(str, row)) for row in rows)]
    assert figures(" / ".join(lines)) == [[1500, sum(row[1] for row in rows)]]


def test_run_has_the_data_alone_and_the_file_as_it_was_and_the_text_has_every_cell():
    saved = b"Costs in May\nItem,Cost\nRent,900\nPower,85\nTotal,985\n\nSource: ERP\n"
    document, files = read_document("a.csv", saved)
    assert files == {"a.csv": b"Item,Cost\nRent,900\nPower,85\n", "a.original.csv": saved}
    assert [each.text for each in document.sections] == [
        "Costs in May",
        "Item,Cost\nRent,900\nPower,85\nTotal,985\n",
        "Source: ERP",
    ]
    assert "Left out of the figures, as totals: row 5 (Total)." in document.sections[1].profile


@pytest.mark.parametrize("name", ["book.xlsxwriter.xlsx", "book.libreoffice.xls", "book.libreoffice.ods"])
def test_a_workbook_as_it_is_shown(name):
    formats, above, invoice, below, declared, hidden = sections(name)
    shown = [
        "Rate | 7.5%",
        "Debt | -1,234.50 €",
        "Zip | 02134",
        "Hours | 38:30",
        "Day | 2025-12-09",
        "Loss | -7",
    ]
    assert formats.text.splitlines()[1:] == shown
    assert above.text == "Invoice\nInvoice no | 88\nDate | 2026-01-05"
    assert "sum 34.25; in $" in invoice.profile and "hidden in the sheet: row 7 (Ink)" in invoice.profile
    assert invoice.text.endswith(",,VAT 20%,$6.85\n,,Due,$41.10\n")
    assert "[comment on A6 (Pen): Blue only]" in below.text
    assert sorted(re.findall(r"\[not read: (\w+)", below.text)) == ["chart", "picture"]
    assert declared.profile.startswith("A table of 3 rows")
    assert (hidden.sheet, hidden.text) == ("Old (hidden)", "Item,Price\nTea,111\n")


def test_a_formula_tells_a_total_and_stands_for_a_value_that_was_not_saved():
    data = workbook(
        ["Item", "Qty", "Twice"], ["Pen", 10, "=B2*2"], ["Ink", 20, "=B3*2"], ["Odd", "=SUM(B2:B3)"]
    )
    assert figures(data) == [[2, 30]]
    assert "- Twice: formula; 2 saved without a value" in profiles(data)[0]
    assert "Ink,20,=B3*2" in text("a.xlsx", data)


def test_the_total_of_a_filtered_list_is_not_added_to_its_rows():
    data = workbook(["Item", "Cost"], ["Ink", 100], ["Desk", 250], ["Pen", 37], ["Total", 137], hidden=[3])
    assert figures(data) == [[]]
    assert "row 5 (Total) may be the total of the rows that are not hidden" in profiles(data)[0]


def test_merged_labels_and_a_header_of_two_rows():
    rows = [["Area", 2025, None], [None, "H1", "H2"], ["North", 10, 11], [None, 20, 22], ["South", 35, 33]]
    data = workbook(*rows, merged=["A1:A2", "B1:C1", "A3:A4"])
    assert text("a.xlsx", data) == "Area,2025 H1,2025 H2\nNorth,10,11\nNorth,20,22\nSouth,35,33\n"


def test_a_stored_number_is_never_read_again_and_a_line_break_is_one():
    data = workbook(["a", "b", "c"], [1.125, "1,2", "x_x000D_\ny"], [2.25, "3,4", datetime.date(2026, 1, 2)])
    assert "sum 3.375" in profiles(data)[0]
    assert "_x000D_" not in text("a.xlsx", data)
    assert figures(workbook(["a"], [1.125], [2.5], ["1,2"])) == [[3]]


@pytest.mark.parametrize(
    "change",
    [
        lambda name, xml: (
            name,
            re.sub(rb"schemas.openxmlformats.org/(\w+)/2006/(?=main|rel)", rb"purl.oclc.org/ooxml/\1/", xml),
        ),
        lambda name, xml: (name, xml.replace(b"</fills>", b"<fill/></fills>")),
        lambda name, xml: (name.replace("/", "\\"), xml),
    ],
    ids=["strict", "empty fill", "backslashes"],
)
def test_workbooks_as_other_programs_pack_them(change):
    assert sections("sales.xlsx", repacked(fixture("sales.xlsx"), change)) == sections("sales.xlsx")


@pytest.mark.parametrize(
    ("form", "number", "shown", "plain"),
    [
        ("0.00%", 0.12345, "12.35%", "12.345"),
        ('_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)', -5, "$(5.00)", "-5"),
        ('_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)', 0, "$-", "0"),
        ("(000) 000-0000", 5550100123, "(555) 010-0123", "(555) 010-0123"),
        ('0.0,,"M"', 2500000, "2.5M", "2500000"),
        ('[<1000]0;0,"k"', 25000, "25k", "25000"),
        ("# ?/?", 1.5, "1 1/2", "1.5"),
        ("0.00E+00", 12345, "1.23E+04", "12345"),
        ("General", 0.1 + 0.2, "0.3", "0.3"),
        ("h:mm AM/PM", 0.75, "18:00", "18:00"),
        ('yyyy"年"m"月"d"日"', 46000, "2025-12-09", "2025-12-09"),
    ],
)
def test_number_formats(form, number, shown, plain):
    cell = cell_of_number(number, form)
    assert (cell, cell.plain) == (shown, plain)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("Day,Task,Hours / Mon,Design,7:30 / Tue,Build,8:15 / Wed,Test,6:45 / Total,,22:30", [3]),
        ("Day,Hours / Mon,9:30 / Tue,8:15 / Wed,6:45 / ,24:30", [3]),
        ("Song,Length / Intro,0:01:07 / Waves,0:04:31 / Dust,0:03:02 / Gesamt,0:08:40", [3]),
        (
            "Day,Hours / Mon,7:30 / Tue,8:15 / Total 1,15:45 / Mon,6:10 / Tue,8:00 / Total 2,14:10 / Total,29:55",
            [4],
        ),
        (
            workbook(
                ["Day", "Hours"],
                *(
                    [day, datetime.timedelta(hours=hours)]
                    for day, hours in [("Mon", 9), ("Tue", 17.5), ("Total", 26.5)]
                ),
            ),
            [2],
        ),
        # These are times of day.
        ("Event,Start,Seats / Coffee,8:00,40 / Talk,9:00,55 / Dinner,17:00,31", [3, 126]),
        ("Event,Start,Seats / Coffee,8:00,40 / Talk,9:00,55 / All hands,16:00,31", [3, 126]),
    ],
)
def test_a_total_of_durations_is_no_row_of_data(data, expected):
    assert figures(data) == [expected]

"""Word documents, presentations and web pages."""

import re

import pytest

from tabthink.documents.readers import read_document
from tabthink.protocol.conversation import Attachment
from tests.support.documents import FIRST, SECOND, fixture, repacked, sections, text


@pytest.mark.parametrize("name", ["report.docx", "report.html"])
def test_markup_gives_its_text_and_not_its_scripts(name):
    assert text(name).split("\n\n")[-5:] == [
        "Harbour report",
        FIRST,
        "| Boat | Crew |\n| Marigold | 12 |",
        *SECOND,
    ]
    assert "script" not in text(name)


@pytest.mark.parametrize("name", ["worksheet.pandoc.docx", "worksheet.pandoc.pptx"])
def test_equations_numbers_and_marks(name):
    document = read_document(name, fixture(name))[0]
    read = re.sub("\n+", "\n", "\n".join(section.text for section in document.sections))
    assert r"Solve $x^{2}-\frac{3}{4}x=\sqrt[3]{8}$ and" in read
    assert r"$$\int_{0}^{\infty} e^{-x}" in read and r"\sum_{k=1}^{n} ({n \atop k})\sin \theta$$" in read
    assert r"\begin{matrix}1 & 2 \\ 3 & 4\end{matrix})\vec{v}\le |\bar{x}|" in read
    assert "The fee is [struck out: 900]750. [note 1] H_2O and 10^6." in read
    assert (
        "(a) first\n(b) second\n  i. inner\n  ii. inner two\n5. five\n6. six\n| A | B |\n| 1 |  |\n|  | 2 |"
        in read
    )
    assert "Before tax." in read and "Say this aloud." in read
    assert "[not read: picture" in read and Attachment.of(document).unread == 1


def test_slides_are_pages_in_reading_order_with_their_notes():
    one, two = sections("slides.python-pptx.pptx")
    assert (one.page, one.text.split("\n\n")) == (
        1,
        ["Compare", "Left head", "Left body", "Right head", "Right body", "Notes: My notes"],
    )
    table = "| Team | Who |\n| Red | Ann |\n| Red | Ben |"
    assert two.text.split("\n\n") == ["Data", table, "[not read: chart]", "Grouped", "Bottom"]


def run(words, settings=""):
    return f"<w:r><w:rPr>{settings}</w:rPr><w:t>{words}</w:t></w:r>"


def box(checked):
    state = f'<w14:checkbox><w14:checked w14:val="{checked}"/></w14:checkbox>'
    return f"<w:sdt><w:sdtPr>{state}</w:sdtPr><w:sdtContent>{run('☐')}</w:sdtContent></w:sdt>"


def cell(words, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr><w:p>{run(words)}</w:p></w:tc>"


TEXT_BOX = f"<w:txbxContent><w:p>{run('boxed')}</w:p></w:txbxContent>"
RESTART, SPAN = '<w:vMerge w:val="restart"/>', '<w:gridSpan w:val="2"/>'


@pytest.mark.parametrize(
    ("xml", "read"),
    [
        (f'{run("Dear ")}<w:fldSimple w:instr="MERGEFIELD Name">{run("Ann")}</w:fldSimple>', "Dear Ann"),
        (f"<w:r><w:instrText>REF x</w:instrText></w:r><w:smartTag>{run('2.1')}</w:smartTag>", "2.1"),
        (f"{box(1)}{run(' Nuts ')}{box(0)}{run(' Milk')}", "☒ Nuts ☐ Milk"),
        ("<w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>", "☒"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "☒μ"),
        (
            f"<w:r><w:ruby><w:rt>{run('きょうと')}</w:rt><w:rubyBase>{run('京都')}</w:rubyBase></w:ruby></w:r>",
            "京都(きょうと)",
        ),
        (
            f"<w:del><w:r><w:delText>900</w:delText></w:r></w:del><w:ins>{run('750')}</w:ins>",
            "[struck out: 900]750",
        ),
        (run("a") + run("b", "<w:vanish/>") + run("c", '<w:strike w:val="0"/>'), "a[hidden: b]c"),
        (
            f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{TEXT_BOX}</w:drawing></mc:Choice>"
            f"<mc:Fallback><w:pict>{TEXT_BOX}</w:pict></mc:Fallback></mc:AlternateContent></w:r>",
            "boxed",
        ),
        (
            run("Solve ") + '<w:r><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>',
            "Solve [not read: equation]",
        ),
        (
            f"</w:p><w:tbl><w:tr>{cell('Red', RESTART)}{cell('Ann')}{cell('12')}</w:tr>"
            f"<w:tr>{cell('', '<w:vMerge/>')}{cell('Ben')}{cell('14')}</w:tr>"
            f"<w:tr>{cell('Both', SPAN)}{cell('26')}</w:tr></w:tbl><w:p>",
            "| Red | Ann | 12 |\n| Red | Ben | 14 |\n| Both |  | 26 |",
        ),
    ],
)
def test_what_word_keeps_outside_plain_runs(xml, read):
    def change(name, content):
        return name, re.sub(rb"(?s)(?<=<w:body>).*(?=</w:body>)", f"<w:p>{xml}</w:p>".encode(), content)

    assert text("a.docx", repacked(fixture("report.docx"), change)) == read


@pytest.mark.parametrize(
    ("html", "read"),
    [
        (
            "<ul><li>10<sup>3</sup><li><p>a&amp;b</p></ul><pre>x\n  y</pre>one<br>t<i>w</i>o",
            "- 10^3\n- a&b\n\nx\n  y\n\none\ntwo",
        ),
        (
            "<ol start=5><li>Close<ol type=a><li>slowly</ol><li>Drain<li value=9>Dry</ol>",
            "5. Close\n  a. slowly\n6. Drain\n9. Dry",
        ),
        (
            "<table><tr><td rowspan=2>Oslo<td>Mon<td>40<tr><td colspan=2>shut</table>",
            "| Oslo | Mon | 40 |\n| Oslo | shut |  |",
        ),
        ("<del>80</del><ins>60</ins>", "[struck out: 80]60"),
        ("<style>.was{text-decoration:line-through}</style><b class=was>80</b>60", "[struck out: 80]60"),
        ("<input type=checkbox checked>Nuts <select><option>S<option selected>M</select>", "☒ Nuts M"),
        ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", r"$\frac{1}{x^{2}}$"),
        (
            "a<img alt='A cat'><img alt=''><iframe></iframe>",
            'a [not read: picture "A cat"] [not read: embedded object]',
        ),
        ("<b>x" * 2000, "x" * 2000),
    ],
    ids=range(9),
)
def test_html_keeps_apart_what_the_page_shows_apart(html, read):
    assert text("a.html", html.encode()) == read

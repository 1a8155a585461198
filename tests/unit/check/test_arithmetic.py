import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.check.arithmetic import Slip, SlipScanner, find_slips
from tabthink.check.reply.feedback import feedback

WRONG = [
    ("48271 × 69621 = 3360675191", "3360675191", "3360675291"),
    ("So 48,271 * 69,621 = 3,360,675,191. Next", "3,360,675,191", "3,360,675,291"),
    (r"\[ 48{,}271 \times 69{,}621 = 3{,}360{,}675{,}191 \]", "3{,}360{,}675{,}191", "3{,}360{,}675{,}291"),
    (r"Thus \(12 \cdot 12 = \boxed{154}\).", "154", "144"),
    ("\\[\n17 + 26 = 44\n\\]\nDone", "44", "43"),
    ("We get $17 + 26 = 44$.", "44", "43"),
    ("She has 13 + 14 = 28 apples.", "28", "27"),
    ("It costs $12.50 × 4 = $52.00.", "52.00", "50.00"),
    ("- 12 x 12 = 145\n- more", "145", "144"),
    ("1. **12 × 12 = 145**", "145", "144"),
    ("3 × 4 = 12 and 5 × 6 = 31.", "31", "30"),
    ("1/2 + 1/3 = 2/5.", "2/5", "5/6"),
    (r"\frac{1}{2} + \frac{1}{3} = \frac{2}{5}", r"\frac{2}{5}", r"\frac{5}{6}"),
    ("10 / 3 = 3.43.", "3.43", "3.33"),
    ("2^10 = 1042", "1042", "1024"),
    ("15² = 235", "235", "225"),
    ("6! = 620", "620", "720"),
    ("🧮 所以 25×4=110。", "110", "100"),
    ("```\n1 + 1 = 3\n```\nSo 2 + 2 = 5.", "5", "4"),
    ("<think>\nAdd them.\n</think>\n\nTotal = 20 + 25 + 70 + 60 = 185\n", "185", "175"),
    ("I think 48271 times 69621 = 3360675191.", "3360675191", "3360675291"),
    ("The model gives 21 × 13 = 274.", "274", "273"),
    ("12 times 17 is 214", "214", "204"),
    ("So 12 × 17 equals **214**.", "214", "204"),
    ("Then 3 - 20 is -19, so", "-19", "-17"),
    ("所以 12×17等于214。", "214", "204"),
    ("Multiplying 12 × 17 = 214", "214", "204"),
    ("And 12 × 12 = 154", "154", "144"),
    ("A triangle with base 6 has 16 × 14 = 226.", "226", "224"),
]
FINE = r"""48271 × 69621 = 3,360,675,291.
10 / 3 = 3.33
2/3 = 0.66
2/3 = 0.67
1/3 = 0.3...
48271 × 69621 = 3,360,000,000ish
48271 × 69621 = 3,400,000,000
3.14 × 2.5 = 7.854
0.1 + 0.2 = 0.30000000000000004
17 / 5 = 3 remainder 2
17 ÷ 5 = 3 R 2
17÷5=3余2
7/2 = 3 1/2
7/2 = 3\frac{1}{2}
1/4 = 25%
1/4 = 25\%
1/4 = 25 percent
20% × 50 = 10
50 + 10% = 55
2 × 30 = 1 hour
500 × 4 = 2 km
500 \times 4 = 2 \text{ km}
2000 × 1500 = 3 million
2000 × 1500 = 3 × 10^6
2000 × 1500 = 3e6
2000×15=3万
7 + 8 = 3 (mod 12)
7 + 8 = 3 \pmod{12}
$7 + 8 = 3$, modulo 12
Working modulo 7. Then 3 × 5 = 1.
1 + 1 = 10
1011 + 110 = 10001
7 + 5 = 14 in base 8
In octal, 7 + 5 = 14.
5 ^ 3 = 6
`1 + 1 = 3`
assert 1 + 1 == 3
1 + 1 != 3
5!=3
1 + 1 <= 3
1 + 1 => 3
x + 2 = 5
2x + 3 = 7
2 x + 3 = 7
x - 2 + 3 = 7
x^2 + 3 = 7
a_1 + 3 = 7
x2 + 3 = 7
f(2) + 3 = 7
f(2 + 3) = 7
\sin(30) + 1 = 1.5
log 10 + 2 = 3
\log_2 8 + 1 = 4
\sqrt{9 + 16} = 5
√9 + 16 = 19
|3 - 5| = 2
\binom{5}{2} + 1 = 11
gcd(12, 3 × 6) = 6
half of 10 + 2 = 7
3 times 4 + 1 = 13
2 + 3 times 4 = 20
2 plus 3 times 4 = 20
x minus 3 plus 4 = 20
Ones: 7 + 8 = 5, carry 1.
3乘以4+1=13
2 + 3 = 2x
2 + 3 = 2 x
2 + 4 = 2(x + 1)
12 × 13 = 120 + 36 = 156
2 + 3 = 5 + 4 = 9
4 × 6 = 4!
2 × 4 = 2^3
2 × 4 = 2**3
2 × 4 = 2³
4 × 5 = 18 plus 2
0 = 1
So 1 + 2 = 5, which is false.
Then 2 + 2 = 5. That is a contradiction.
Suppose that 2 + 2 = 5.
Is 2 + 2 = 5?
"2 + 2 = 5"
得 1+2=5，矛盾。
2 1/2 + 1 = 3.5
2\frac{1}{2} + 1 = 3.5
1/2 ÷ 1/4 = 2
6/2(1+2) = 1
-3^2 = 9
1 000 + 200 = 1 200
1,5 + 2 = 3,5
3:15 + 30 = 3:45
10-20 = 5
- 3 + 4 = 1
- 3 + 4 = 7
9^9^9^9 = 1
9^999999999 = 1
1/0 = 0
.5 + .5 = 1
1 + 2 + ... + 9 + 10 = 55
1 + 2 + \dots + 9 + 10 = 55""".splitlines()
FINE += [
    # Right, but loose.
    "3 × 25 + 2 × 10 = $0.95",
    "The last digits cycle: 7^2 = 9, 7^3 = 3",
    "45 + 30 = 60 minutes and 15 minutes",
    "The slope is 8 - 2 / 3 - 1 = 3",
    "The perimeter is 5 + 3 × 2 = 16.",
    "The gap is 3 - 10 = 7.",
    "So 2.45 + 0.30 = 3.15.",
    "So 0.33 × 90 = 30.",
    "That is 20 - 5 = 16 pages.",
    "With the 10% raise, 200 + 10 = 220.",
    "Then 200 + 10 = 220.",
    "So 68 / 12 = 5.8.",
    "M = 23 + 35 = 58.44",
    "As vectors at right angles, 3 + 4 = 5.",
    # Shown as a mistake.
    "Fix these:\n\n7 + 8 = 16\n9 × 6 = 56",
    "Sam's working: 347 × 28 = 9616.",
    "Incorrect:\n\n½ + ⅓ = ⅖",
    "Incorrect:\n\n\\[\\frac{1}{2} + \\frac{1}{3} = \\frac{2}{5}\\]",
    "Many students think 2 + 3 × 4 = 20",
    "Many students think 7 × 8 = 54.",
    "Tom: 7 × 8 = 54",
    "7 × 8 = 54 ❌",
    "7 × 8 = 54\n6 × 7 = 43\nBoth of these are wrong.",
    "3(5) + 4 = 25\n15 + 4 = 25\n19 = 25\nThis is false.",
    "\\[ 3(5) + 4 = 25 \\]\n\\[ 15 + 4 = 25 \\]\n\\[ 19 = 25 \\]",
    "In 300x + 4 = 1804 try five: 300(5) + 4 = 1804. Too small.",
    "x = -8/2*2 = -2",
    "m = 7-1/4-1 = 2",
    "2 + 2 = 5 is false",
    "Since 2/3 is 8, the whole is 12.",
    "So 2^10 is 4 digits long.",
    "Between 3 and 4 × 5 = 23",
    "Adding 3 × 4 = 14",
    r"1 \text{ hour} + 30 \text{ minutes} = 40 \text{ more}",
    r"2 \text{ hours} \times 3 = 360 \text{ minutes}",
    r"3 \text{ dozen} + 40 = 46",
    "1 + 2 +\n3 + 4 = 10",
    "48271 × 69621 = 3,330,699,000\n + 29,976,291",
    "```python\n2 + 2 = 5\n```",
]


@pytest.mark.parametrize(("text", "written", "right"), WRONG)
def test_a_slip_is_found_with_its_right_value(text, written, right):
    [slip] = find_slips(text)
    assert (text[slip.start : slip.end], slip.written, slip.right) == (written, written, right)
    assert find_slips(text[: slip.start] + right + text[slip.end :]) == []


@pytest.mark.parametrize("text", FINE)
def test_no_false_alarm(text):
    assert find_slips(text) == []


@pytest.mark.parametrize(
    ("text", "certain"),
    [
        ("So 12 × 12 = 154.", True),
        ("So 2^3 = 6.", False),
        ("So 1/2 + 1/3 = 2/5.", False),
        ("She has 13 + 14 = 28 apples.", False),
        ("So 3.14 × 25 = 88.5.", False),
    ],
)
def test_only_a_slip_beyond_doubt_may_be_corrected(text, certain):
    assert [slip.certain for slip in find_slips(text)] == [certain]


def test_the_question_can_set_another_arithmetic():
    assert find_slips("3 × 5 = 17.", "Multiply 3 by 5 in octal") == []
    assert find_slips("3 × 5 = 17.", "Multiply 3 by 5")


@pytest.mark.parametrize(
    ("prompt", "reply", "marked"),
    [
        ("Is 7 x 8 = 54?", "You ask about this: 7 × 8 = 54. Let me see.", []),
        ("I got 54 for 7 times 8", "So 7 × 8 = 54, you say.", []),
        ("Is 7 x 8 = 54?", "Well, 7 × 8 = 58.", ["58"]),
        ("1+4=5, 2+5=12, 3+6=21, 8+11=?", "2 + 5 = 12\n8 + 11 = 96", []),
        ("Solve 3x + 4 = 25", "With five: 3(5) + 4 = 25. Hmm.", []),
        ("Is 4, 5, 6 right angled?", "So 16 + 25 = 36.", []),
        ("Teach me", "Some learners add both parts:\n\n2/5 + 1/2 = 3/7", []),
        ("Help", "First, calculate the total:\n\\[\n65 + 94 + 81 = 230\n\\]", ["230"]),
        ("Add 478 and 365", "7 + 6 = 14", []),
        ("Make three equations, two true", "15 × 15 = 215", []),
        ("a triangle with base 6", "6 × 4 = 26", ["26"]),
        ("What is binary search?", "6 × 4 = 26", ["26"]),
        ("Find the area of the triangle in base 6", "4 × 4 = 24", []),
        (feedback("", "6 × 4 is 24, not 26."), "6 × 4 = 26", ["26"]),
    ],
)
def test_what_the_user_wrote_is_not_the_models_slip(prompt, reply, marked):
    assert [slip.written for slip in find_slips(reply, prompt)] == marked


def test_a_slip_is_reported_once_the_number_is_over():
    scanner = SlipScanner()
    assert [scanner.feed(piece) for piece in ["48271 × 69621 =", " 33606", "75191", "."]] == [[]] * 4
    assert scanner.feed(" So") == [Slip(16, 26, "48271 × 69621", "3360675191", "3360675291")]
    assert scanner.finish() == []


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([text for text, *_ in WRONG] * 4 + FINE), max_size=6),
    st.sampled_from(["\n", ". ", " ", "", ". And on it goes" * 12 + ". "]),
    st.integers(1, 9),
)
def test_any_split_gives_the_same_slips(parts, joint, size):
    text = joint.join(parts)
    scanner = SlipScanner()
    streamed = [slip for at in range(0, len(text), size) for slip in scanner.feed(text[at : at + size])]
    assert streamed + scanner.finish() == find_slips(text)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.integers(2, 10**9), st.integers(2, 10**9), st.integers(1, 9))
def test_products(a, b, error):
    assert find_slips(f"So {a} × {b} = {a * b:,}.") == []
    if (a * b + error) % 10 and error < a * b:
        assert [slip.right for slip in find_slips(f"So {a} × {b} = {a * b + error}.")] == [str(a * b)]

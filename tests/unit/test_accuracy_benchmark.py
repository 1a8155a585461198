"""The accuracy benchmark's figures are only as right as its reading of a reply."""

import pytest

from tools.bench.accuracy import closing_number


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("8 × 60 = 480\nSo she packs 1,440 boxes in 3 days.", "1,440"),
        ("She packs 480 boxes.\nThat is all.", "480"),
        ("That takes 24 hours.\nSo she needs 3 days.", "3"),
        (r"So each of the 3 days gets \(\dfrac{1}{4}\).", r"\dfrac{1}{4}"),
        ("I cannot tell.", None),
    ],
)
def test_a_reply_that_states_no_answer_is_scored_by_its_last_new_number(reply, number):
    assert closing_number(reply, "A packer works 8 hours on each of 3 days.") == number

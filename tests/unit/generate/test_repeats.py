from tabthink.generate.repeats import without_repeats


def test_a_loop_is_not_cut_off_within_a_word():
    assert without_repeats("The formulas to use" + " the" * 200) == "The formulas to use the"

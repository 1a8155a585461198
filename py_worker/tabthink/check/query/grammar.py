"""The English of a query, as rules whose parts nest: "the sum of (the (odd) divisors of (the lcm of (4 and 6)))".

A rule is `label: pattern`, and makes a node with that label from the <parts> of its pattern. A rule with no label
passes on its one part. In a pattern, | parts alternatives, _ joins the words of one, and a final ? makes it
optional. "The" and punctuation are not seen, nor is the s of a plural.

The smallest parts are formulas: <expression>, <relation> (it has =, < or the like), and <letters>.
"""

_FIND = "what_is|what's|whats|what_are|find|compute|calculate|evaluate|determine|simplify|work_out|give|list|enter"
_THAT = "that|which"
_IS = "is|are|be"
_NAMED = "equation|inequality|inequalities|congruence|system|system_of_equations|system_of_congruences"
_NAMED += "|quadratic_equation|quadratic|polynomial|cubic|function"
_LARGEST = "largest|greatest|maximum|biggest|highest|larger|greater"
_SMALLEST = "smallest|least|minimum|lowest|smaller|lesser"
_THING = "expression|number|integer|sum|product|difference|quotient|fraction|quantity|matrix|vector|point"
_THING += "|complex_number|polynomial|ordered_pair|ordered_triple"
_SERIES = "series|infinite_series|geometric_series|infinite_geometric_series|arithmetic_series"
_LIST = "numbers|integers|set|list|points|vectors|values|data_set|fractions|sequence|arithmetic_sequence"
_OF_LINE = "line|segment|line_segment"
_THROUGH = "through|passing_through|that_passes_through|containing|that_contains|joining|connecting|between|with_endpoints"

RULES = {
    "question": """
        <ask>
        given: <premises> then? <ask>
        given: <ask> <conditions>
        given: <premises> then? <ask> <conditions>
    """,
    "premises": """
        given: if|let|suppose|suppose_that|given|given_that|assume|assume_that|when|for|define|consider? <facts>
        given: if|let|suppose|suppose_that|given|given_that|when|define|consider? <facts> <premises>
    """,
    "conditions": """
        given: if|when|where|given|given_that|for|at|such_that|assuming|with|that_satisfies|satisfying <facts>
        <range>
        given: <range> <conditions>
    """,
    "range": """
        declare: over|for all? <letters> in? <kind>
        declare: over|for|among all? <kind> <letters>
        given: over all? real_numbers|reals
        within: on|over|in closed? interval? <expression>
    """,
    "facts": """
        <fact>
        given: <fact> and|where|with|and_let|such_that|so_that|satisfying|for_which|that_satisfy|which_satisfy? <facts>
    """,
    "fact": f"""
        relation: {_NAMED}|matrix|vector|point? <relation>
        always: {_NAMED}? <relation> holds|is_true? for all|any|every? <kind>? values_of? <names>
        always: for all|any|every? <kind>? <names> define|let|we_have? <relation>
        recurrence: <relation> for all|any|every? integer|positive_integer? <relation>
        given: a|an? function|operation|sequence <expression>? {_IS}? defined|given by|as <facts>
        given: <expression> {_IS} a? function|operation|polynomial|sequence? defined_by|defined_as|given_by <facts>
        given: a|an? function|operation|sequence as|by? <facts>
        declare: <names> {_IS} a|an? <kind>
        declare: <kind> <names>
        declared: <kind> <names> satisfy|satisfies|are_such_that|is_such_that <facts>
        roots_named: <names> {_IS} roots|solutions|zeros of|to {_NAMED}? <equation>
        named_roots: roots|solutions|zeros of|to {_NAMED}? <equation> are <names>
        equal: <value> is|be|equals|is_equal_to <value>
        holds: <value> is a|an? <property>
        leaves: when <value> is divided by <value> remainder is <value>
        leaving: <value> leaves|has|gives a? remainder of? <value> when divided by <value>
    """,
    "names": """
        <letters>
        names: <letters> and <letters>
    """,
    "ask": f"""
        ask: {_FIND}|convert|express|write? <value> equal|equal_to?
        ask: what does <value> equal
        ask_all: {_FIND} all|all_of? <set>
        ask_all: what|which <set>
        ask_all: for what|which <set>
        ask_all: <solving>
        ask: <counting>
        ask: which is <comparison>
        ask: {_FIND} probability that <chance>
    """,
    "comparison": f"""
        largest: {_LARGEST}|bigger <pair>
        smallest: {_SMALLEST} <pair>
    """,
    "list": f"listed: {_LIST} <expression>",
    "pair": "listed: <value> or <value>",
    "chance": """
        chance: a|an randomly selected|chosen <set> is a|an? <properties>
        chance: a|an <set> selected|chosen at_random|randomly is a|an? <properties>
    """,
    "properties": """
        all_of: <property>
        all_of: <property> and|but <properties>
    """,
    "solving": f"""
        solutions: solve {_NAMED}? <facts>
        solutions: find all <letters> such_that|for_which|satisfying|that_satisfy <facts>
    """,
    "counting": """
        count: how many of? <set> are_there|exist?
        count: how many numbers|integers|terms are_in|are_there_in <list>
        trailing_zeros: how many zeros|zeroes are at end of <value>
        trailing_zeros: how many trailing zeros|zeroes does <value> have
        count: for how many <set>
        count: how many <possession>
        exponent: what power of <value> is|equals|is_equal_to <value>
        percentage: what percent|percentage of <value> is <value>
    """,
    "possession": """
        having: <qualities>? <parts> does|do <value> have
        having: <qualities>? <parts> are_in|are_there_in <value>
        qualified: <qualities>? <solutions_had>
    """,
    "solutions_had": f"solutions: solutions|roots does {_NAMED}? <facts> have",
    "value": f"""
        formula: {_THING}|{_SERIES}? <expression>
        exact|numerical|simplified|integer? value|result of <value>
        sum|product of {_SERIES} <value>
        written_sum: sum of <expression>
        written_product: product of <expression>
        sum: sum|total of <set>
        product: product of <set>
        count: number of <set>
        mean: mean|average|arithmetic_mean of <set>
        geometric_mean: geometric mean of <set>
        median: median of <set>
        mode: mode of <set>
        spread: range of <set>
        gcd: gcd|gcf|hcf|greatest_common_divisor|greatest_common_factor|highest_common_factor of <set>
        lcm: lcm|least_common_multiple|lowest_common_multiple|smallest_common_multiple of <set>
        largest: {_LARGEST} of? <set>
        smallest: {_SMALLEST} of? <set>
        maximum: {_LARGEST} possible? value? of function|expression? <function>
        minimum: {_SMALLEST} possible? value? of function|expression? <function>
        gap: positive|absolute difference between|of <set>
        difference: difference between|of <set>
        remainder: remainder when <value> is divided by <value>
        remainder: remainder|residue of <value> divided_by|when_divided_by|when_it_is_divided_by|modulo <value>
        remainder_modulo: modulo <value> remainder|residue of <value>
        quotient: quotient when <value> is divided by <value>
        inverse_modulo: multiplicative? inverse of|to <value> modulo <value>
        units_digit: units|ones|last digit of|in <value>
        tens_digit: tens digit of|in <value>
        hundreds_digit: hundreds digit of|in <value>
        last_digits: last <expression> digits of <value>
        square_root: positive? square root of <value>
        cube_root: cube root of <value>
        square: square of <value>
        cube: cube of <value>
        reciprocal: reciprocal of <value>
        half: half of <value>
        twice: twice <value>
        share: <expression> of <value>
        magnitude: absolute_value|magnitude|modulus of <value>
        norm: norm|length of <value>
        conjugate: complex? conjugate of <value>
        real_part: real part of <value>
        imaginary_part: imaginary part of <value>
        floor: floor of <value>
        ceiling: ceiling of <value>
        determinant: determinant of <value>
        inverse: inverse of <value>
        transpose: transpose of <value>
        trace: trace of <value>
        dot: dot product of <set>
        cross: cross product of <set>
        projection: projection of <value> onto <value>
        distance: distance between <set>
        distance: length of {_OF_LINE} {_THROUGH} <set>
        distance_to: distance from <value> to <value>
        origin: origin
        midpoint: coordinates_of? midpoint of {_OF_LINE}? {_THROUGH}? <set>
        slope: slope|gradient of a? {_OF_LINE} {_THROUGH} <set>
        slope_of: slope|gradient of line? with_equation|given_by? <equation>
        vertex: vertex of parabola|graph_of|parabola_with_equation? <equation>
        centre: center|centre of circle with_equation|given_by|defined_by? <equation>
        radius: radius of circle with_equation|given_by|defined_by? <equation>
        degree: degree of <value>
        discriminant: discriminant of {_NAMED}? <equation>
        coefficient: coefficient of <value> term? in expansion_of? <value>
        coefficient: coefficient of <value> term? when <value> is expanded|simplified|expanded_and_simplified
        constant_term: constant term in|of expansion_of? <value>
        term: <ordinal> term of|in arithmetic|geometric? sequence|progression <expression>
        nth: <ordinal> smallest? <set>
        nth_largest: <ordinal> largest|greatest <set>
    """,
    "function": """
        formula: <expression>
        right_side: <relation>
    """,
    "equation": """
        side: <expression>
        side: <relation>
    """,
    "set": """
        listed: {_LIST}? <expression>
        listed: numbers|integers|points|vectors|values|fractions? <value> and <value>
        narrowed: all|all_of? <group> <clauses>?
        leading: first <expression> <set>
        first: smallest <expression> <set>
        first: <expression> smallest <set>
        last: <expression> largest|greatest <set>
        counted: <expression> <solved>
        squares: squares of <set>
        cubes: cubes of <set>
        reciprocals: reciprocals of <set>
    """,
    "solved": "narrowed: <solved_group> <clauses>?",
    "solved_group": "qualified: <qualities>? <solved_noun>",
    "solved_noun": f"""
        values: possible? values of|for <value>
        solutions: solutions|solution_set <letters>? of|to|for {_NAMED}? <facts>
        roots: roots|zeros|zeroes of {_NAMED}? <equation>
    """,
    "group": """
        qualified: <qualities>? <noun>
        named: <kind> <letters>
    """,
    "kind": "qualified: <qualities>? <numbers>",
    "numbers": """
        integers: integers
        naturals: natural|whole numbers
        numbers: numbers|constants|values
        reals: reals
        primes: primes
        perfect_squares: perfect squares
        perfect_cubes: perfect cubes
    """,
    "noun": """
        <numbers>
        parts_of: <parts> of|in <value>
        common_divisors: common divisors|factors of <set>
        common_divisors: divisors|factors of both <set>
        multiples: multiples of <value>
        common_multiples: common multiples of <set>
        powers: powers of <value>
        <solved_noun>
    """,
    "parts": """
        divisors: divisors|factors
        proper_divisors: proper divisors|factors
        prime_factors: prime divisors|factors
        digits: digits
        coefficients: coefficients
        coordinates: coordinates
    """,
    "qualities": """
        all_of: <quality>
        all_of: <quality> <qualities>
    """,
    "quality": """
        positive: positive
        negative: negative
        nonnegative: nonnegative|non_negative
        nonzero: nonzero|non_zero
        whole: integer|integral|whole_number
        naturals: natural_number
        real: real
        complex: complex
        odd: odd
        even: even
        prime: prime
        composite: composite
        is_square: perfect square
        is_cube: perfect cube
        distinct: distinct|different|unique
        length: <expression> digit
    """,
    "clauses": """
        all_of: <clause>
        all_of: <alternatives>
        all_of: <clause> and|but? <clauses>
    """,
    "alternatives": "either: that|which? are_there|is|are? either? a|an? <property> or a|an? <property>",
    "clause": f"""
        {_THAT}? are_there|is|are? a|an? also? <property>
        such_that: such_that|for_which|so_that|where|with|satisfying|is|does|is_it_true_that <facts>
        such_that: are_there? such_that|for_which|{_THAT}? satisfy|satisfies|solve {_NAMED}? <facts>
        such_that: are_there such_that|for_which <facts>
        such_that: are|is? in solution set of <facts>
        such_that: {_THAT}? make <facts> true
    """,
    "property": """
        <quality> number|integer?
        not: not a|an? <property>
        between: between <value> and <value>
        between_inclusive: between <value> and <value> inclusive
        between_inclusive: from <value> to|through <value> inclusive?
        between_exclusive: strictly between <value> and <value>
        between_exclusive: between <value> and <value> exclusive
        below: less_than|smaller_than|below|under <value>
        above: greater_than|larger_than|more_than|above <value>
        member: in|from set|interval|closed_interval? <expression>
        at_most: less_than_or_equal_to|at_most|up_to|not_exceeding <value>
        at_least: greater_than_or_equal_to|at_least <value>
        divisible: divisible_by|evenly_divisible_by|multiple_of <value>
        divisible_by_all: divisible_by|multiple_of both|each_of? <set>
        divides: divides|factor_of|divisor_of <value>
        divides_all: divides|factor_of|divisor_of both <set>
        coprime: relatively_prime|coprime to|with <value>
        congruent: congruent to <value> modulo <value>
        congruent: leaves|has|have|gives|with a? remainder of? <value> when divided by <value>
        divisible_by_one: divisible_by|multiple_of either? <value> or <value>
        divisor_count: with|has|have|having exactly <expression> positive? divisors|factors
        digit_sum: whose digits sum|add_up to <value>
    """,
}

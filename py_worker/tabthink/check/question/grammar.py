"""The one grammar of questions, in English and Chinese.

Its parts nest: "the sum of (the (odd) divisors of (the lcm of (4 and 6)))". The rules of each <category> are
indented under it. A rule is `label: pattern`, and makes a phrase with that label from the <parts> of its pattern. A
rule with no label passes on its one part. In a pattern:

    a|b     alternatives        a_b     two words, as one alternative
    a?      optional            a!      this very word; without the !, its plural or singular fits too

"The" and punctuation are not seen. The smallest parts are formulas: <expression>, <relation> (it has =, < or the
like), <letters> and <ordinal>. A rule belongs here only if every teacher would read its words the same way.
"""

import re

_FIND = "what_is|what's|whats|what_are|how_much_is|find|compute|calculate|evaluate|determine|work_out|give|list|enter"
_FIND += "|求解|求出|求值|求|计算|算"
_ZH_WHAT = "的? 值|结果? 是|等于|为|得? 多少|几|什么?"
_THAT = "that|which"
_IS = "is|are|be"
_SORT = "linear|quadratic|cubic|rational|radical|exponential|logarithmic|simultaneous|absolute_value|compound"
_SORT += "|system_of|system_of_linear|一元一次|一元二次|二元一次|三元一次|分式"
_NAMED = "equation|inequality|inequalities|congruence|system|quadratic|polynomial|cubic|function"
_NAMED += "|方程|方程组|不等式|不等式组|函数"
_NAMED = f"{_SORT}? {_NAMED}"
_FULLY = "fully|completely"
_FORMULA = "expression|function|polynomial|quadratic|trinomial|binomial|fraction|number|radical|product|函数"
_LARGEST = "largest|greatest|maximum|biggest|highest|larger|greater"
_SMALLEST = "smallest|least|minimum|lowest|smaller|lesser"
_THING = "expression|number|integer|sum|product|difference|quotient|fraction|quantity|matrix|vector|point"
_THING += "|complex_number|polynomial|ordered_pair|ordered_triple"
_SERIES = "series|infinite_series|geometric_series|infinite_geometric_series|arithmetic_series"
_LIST = "numbers|integers|set|list|points|vectors|values|data_set|fractions|sequence|arithmetic_sequence"
_OF_LINE = "line|segment|line_segment"
_THROUGH = "through|passing_through|that_passes_through|containing|that_contains|joining|connecting|between|with_endpoints"

_GRAMMAR = f"""
question
    <ask>
    given: <premises> then|则|那么? <ask>
    given: <ask> <conditions>
    given: <premises> then? <ask> <conditions>
premises
    given: if|let|suppose|suppose_that|given|given_that|assume|assume_that|when|for|define|consider? <facts>
    given: 当|已知|若|如果|设 <facts> 时?
    given: if|let|suppose|suppose_that|given|given_that|when|define|consider? <facts> <premises>
conditions
    given: if|when|where|given|given_that|for|at|such_that|assuming|with|that_satisfies|satisfying|其中 <facts>
    <range>
    given: <range> <conditions>
range
    declare: over|for all? <letters> in? <kind>
    declare: over|for|among all? <kind> <letters>
    declare: for <qualities> <letters>
    domain: over|in|for all|set_of? <kind>
    within: on|over|in closed? interval? <expression>
    within: for <letters> in interval? <expression>
facts
    <fact>
    given: <fact> and|where|with|and_let|such_that|so_that|satisfying|for_which|that_satisfy|which_satisfy? <facts>
    given: <fact> 和|且|与 <facts>
fact
    relation: {_NAMED}|matrix|vector|point? <relation>
    declare: <names> {_IS} a|an? <kind>
    declare: <kind> <names>
    declare: <names> {_IS} <qualities>
    given: <expression>? {_IS}? a? function defined|given by|as <facts>
    leaving: <value> leaves|has|gives a? remainder of? <value> when divided by <value>
names
    <letters>
    names: <letters> and <letters>
ask
    ask: {_FIND}|solve|convert|express|write? <value> equal|equal_to|is|is_what|equals_what?
    ask: {_FIND}|把|将? <value> {_ZH_WHAT}
    ask: <operation>
    rounded: round|round_off|approximate <value>
    <rewriting>
    <calculus>
    <solving>
    domain_of: {_FIND}? domain of {_FORMULA}? <function>
    ask: what does <value> equal
    ask_all: {_FIND}? all|all_of? <set>
    ask_all: what|which <set>
    ask_all: for what|which <set>
    ask: <counting>
    ask: which is <comparison>
    ask: {_FIND} probability that <chance>
comparison
    largest: {_LARGEST}|bigger <pair>
    smallest: {_SMALLEST} <pair>
list
    listed: {_LIST} <expression>
pair
    listed: <value> or <value>
chance
    chance: a|an randomly selected|chosen <set> is a|an? <properties>
    chance: a|an <set> selected|chosen at_random|randomly is a|an? <properties>
properties
    all_of: <property>
    all_of: <property> and|but <properties>
operation
    plus: add <value> and|to <value>
    subtracted: subtract <value> from <value>
    times: multiply <value> by|and <value>
    divided: divide <value> by <value>
rewriting
    simplify: {_FULLY}? simplify|reduce|化简|简化|约分 {_FULLY}? <value> {_FULLY}?
    simplify: {_FIND}? simplest|simplified form of <value>
    simplify: <value> 化简|约分
    single_fraction: write|express|combine <value> as|into a single fraction
    expand: expand|multiply|multiply_out|展开 {_FORMULA}? <expression>
    expand: {_FIND}? expansion of <expression>
    expand: 把|将|求? <expression> 展开|的展开式
    factor: {_FULLY}? factor!|factorise|factorize {_FULLY}? {_FORMULA}? <expression> {_FULLY}?
    factor: {_FIND}? factorisation|factorization|factored_form of <expression>
    factor: 因式分解|分解因式|分解 <expression>
    factor: 把|将|对? <expression> 进行? 因式分解|分解因式
    prime_factorisation: {_FIND}|write? prime factorisation|factorization of <expression>
    prime_factorisation: 把|将|对? 分解质因数 <expression>
    prime_factorisation: 把|将|对? <expression> 分解质因数
solving
    solve: solve <target>? in|if|given? <facts> <target>?
    solve: solve {_NAMED} <target> <facts>
    solve: solve <target>?
    solve: {_FIND}? <facts>
    solve: {_FIND} all? <unknown> equal_to?
    solve: {_FIND} <unknown> in? <facts>
    solve: 求解|求|解? <zh_range>? <zh_target>? <facts> <zh_solutions>? {_ZH_WHAT}
    solve: <zh_range> 求解|解 <facts>
    solve: 求? <unknown> {_ZH_WHAT}
target
    for <unknown>
unknown
    unknown: values_of? <names>
zh_target
    unknown: 关于 <letters> 的
zh_range
    domain: 在 <qualities> 范围内
zh_solutions
    domain: 的 所有|全部? <qualities>? 解集|解|根
calculus
    derivative: differentiate|求导|求导数 {_FORMULA}? <function> <variable>?
    derivative: {_FIND}|take? <order>? partial? derivative of {_FORMULA}? <function> <variable>?
    derivative: {_FIND} its? <order>? derivative
    derivative: {_FIND} <notation> of <function>
    derivative: {_FIND}? 函数? <function> <zh_point>? <variable>? 的 <order>? 导数|导函数 {_ZH_WHAT}
    derivative: 对? 函数? <function> <variable>? 求导|求导数
    integral: integrate {_FORMULA}? <function> <variable>? <bounds>? <variable>?
    integral: {_FIND}|solve? definite|indefinite|improper? integral of? <function> <variable>? <bounds>?
    integral: {_FIND}? definite? integral <bounds> of <function>
    integral: {_FIND}? <function> <bounds>
    integral: {_FIND}? 不定|定? 积分 <function>
    integral: {_FIND}? 函数? <function> <bounds>? 的 不定积分|定积分|积分|原函数 {_ZH_WHAT}
    antiderivative: {_FIND}? an? antiderivative of <function> <variable>?
    limit: {_FIND}|solve? limit|lim|极限 of? {_FORMULA}? <function> <approach>?
    limit: {_FIND}? limit|lim <approach> of <function>
    limit: {_FIND}? <function> <approach>
    limit: {_FIND}? <zh_approach>? 求? <function> <zh_approach>? 的 极限 {_ZH_WHAT}
notation
    notation: <expression>
order
    order: <ordinal> 阶?
variable
    variable: with_respect_to|关于|对 <letters>
zh_point
    relation: 在 <relation> 处
bounds
    bounds: from|between|从 <bound> to|and|到 <bound>
    bounds: over|on|在 interval|区间? <expression> 上?
bound
    <expression>
    <relation>
approach
    approach: as|when|at <expression> <side>?
zh_approach
    approach: 当|在? <expression> 时
side
    from_left: from left|below
    from_right: from right|above
counting
    count: how many of? <set> are_there|exist?
    count: how many numbers|integers|terms are_in|are_there_in <list>
    count: for how many <set>
    count: how many <possession>
    count: how many <solutions_had>
    exponent: what power of <value> is|equals|is_equal_to <value>
    percentage: what percent|percentage of <value> is <value>
possession
    having: <qualities>? <parts> does|do <value> have
    having: <qualities>? <parts> are_in|are_there_in <value>
# "The value of the tens digit" is its place value to some, so a digit cannot follow "value of".
solutions_had
    qualified: <qualities>? <solutions_of>
solutions_of
    solutions: solutions|roots does {_NAMED}? <facts> have
value
    <quantity>
    numerical|simplified|integer? value|result of <quantity>
    units_digit: units|ones|last digit! of|in <value>
    tens_digit: tens digit! of|in <value>
    hundreds_digit: hundreds digit! of|in <value>
    last_digits: last <expression> digits of <value>
quantity
    formula: {_THING}|{_SERIES}|radical? <expression>
    sum|product of {_SERIES} <value>
    written_sum: sum of <expression>
    written_product: product of <expression>
    sum: sum|total of <set>
    product: product of <set>
    count: number of <set>
    mean: mean|average|arithmetic_mean of <set>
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
    inverse_modulo: multiplicative? inverse of|to <value> modulo <value>
    remainder_modulo: modulo <value> remainder|residue of <value>
    quotient: quotient when <value> is divided by <value>
    square_root: positive? square root! of <value>
    cube_root: cube root! of <value>
    factorial: factorial of <value>
    logarithm: log|logarithm base <expression> of <value>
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
    degree: degree of <value>
    discriminant: discriminant of {_NAMED}? <equation>
    coefficient: coefficient of <value> term? in expansion_of? <value>
    coefficient: coefficient of <value> term? when <value> is expanded|simplified|expanded_and_simplified
    constant_term: constant term in|of expansion_of? <value>
    term: <ordinal> term of|in arithmetic|geometric? sequence|progression <expression>
    nth: <ordinal> smallest? <set>
function
    function: <expression>
    function: <relation>
equation
    side: <expression>
    side: <relation>
set
    listed: {_LIST}? <expression>
    listed: numbers|integers|points|vectors|values|fractions? <value> and <value>
    narrowed: all|all_of? <group> <clauses>?
    leading: first <expression> <set>
    first: smallest <expression> <set>
    first: <expression> smallest <set>
    last: <expression> largest|greatest <set>
    square_roots: square roots! of <value>
    squares: squares of <set>
group
    qualified: <qualities>? <noun>
    named: <kind> <letters>
kind
    qualified: <qualities>? <numbers>
numbers
    integers: integers
    naturals: natural numbers
    whole_numbers: whole numbers
    numbers: numbers|constants|values
    reals: reals
    primes: primes
    perfect_squares: perfect squares
    perfect_cubes: perfect cubes
noun
    <numbers>
    parts_of: <parts> of|in <value>
    common_divisors: common divisors|factors of <set>
    common_divisors: divisors|factors of both <set>
    multiples: multiples of <value>
    common_multiples: common multiples of <set>
    values: possible? values of|for <value>
    solutions: solutions|solution_set <letters>? of|to|for {_NAMED}? <facts>
    roots: roots|zeros|zeroes of {_NAMED}? <equation>
parts
    divisors: divisors|factors
    proper_divisors: proper divisors|factors
    prime_factors: prime divisors|factors
    digits: digits
    coefficients: coefficients
qualities
    all_of: <quality>
    all_of: <quality> <qualities>
quality
    positive: positive|正
    negative: negative|负
    nonnegative: nonnegative|non_negative|非负
    nonzero: nonzero|non_zero
    whole: integer|integral|整数
    naturals: natural_number
    whole_numbers: whole_number
    real: real|实|实数
    complex: complex|复|复数
    odd: odd
    even: even
    prime: prime
    composite: composite
    is_square: perfect square
    is_cube: perfect cube
    distinct: distinct|different|unique
    length: <expression> digit
clauses
    all_of: <clause>
    all_of: <clause> and|but? <clauses>
clause
    {_THAT}? are_there|is|are? a|an? also? <property>
    such_that: such_that|for_which|so_that|where|with|satisfying|is|does|is_it_true_that <facts> satisfied|true?
    such_that: are_there? such_that|for_which|{_THAT}? satisfy|satisfies|solve {_NAMED}? <facts>
    such_that: are_there such_that|for_which <facts>
    such_that: are|is? in solution set of <facts>
    such_that: {_THAT}? make <facts> true
property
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
    at_most: less_than_or_equal_to|at_most|not_exceeding <value>
    up_to: up to <value>
    at_least: greater_than_or_equal_to|at_least <value>
    divisible: divisible_by|evenly_divisible_by|multiple_of <value>
    divisible_by_all: divisible_by|multiple_of both|each_of? <set>
    divides: divides|factor_of|divisor_of <value>
    divides_all: divides|factor_of|divisor_of both <set>
    coprime: relatively_prime|coprime to|with <value>
    congruent: congruent to <value> modulo <value>
    congruent: leaves|has|have|gives|with a? remainder of? <value> when divided by <value>
"""
RULES = {name: rules.splitlines() for name, rules in re.findall(r"(?m)^(\w+)\n((?: .*\n)+)", _GRAMMAR)}

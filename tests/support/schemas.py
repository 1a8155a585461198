"""Seeded random JSON Schemas, and whether a reply fits one."""

import json
import random

import jsonschema

WORDS = [
    "name",
    "a",
    "ab",
    "size",
    "年龄",
    "ñandú",
    "🙂",
    'say "hi"',
    "back\\slash",
    "two\nlines",
    "",
    "type",
]
CONSTANTS = [*WORDS, 0, 1, 12, -3.5, True, False, None]


def random_schema(seed):
    chance = random.Random(seed)

    def scalar():
        low = chance.randrange(-20, 20)
        return chance.choice(
            [
                {"type": "string"},
                {"type": "string", "minLength": chance.randrange(3), "maxLength": chance.randrange(3, 8)},
                {"type": "string", "maxLength": 4},
                {"type": "integer"},
                {"type": "integer", "minimum": low, "maximum": low + chance.randrange(200)},
                {"type": "number"},
                {"type": "number", "exclusiveMinimum": low, "maximum": low + 1.5},
                {"type": "boolean"},
                {"type": ["integer", "null"]},
                {"enum": chance.sample(CONSTANTS, chance.randrange(1, 5))},
                {"type": "string", "enum": chance.sample(WORDS, 3)},
                {"const": chance.choice(CONSTANTS)},
            ]
        )

    def record(depth, refers, **fixed):
        names = chance.sample(WORDS, chance.randrange(1, 4))
        schema = {"type": "object", "properties": fixed | {name: part(depth - 1, refers) for name in names}}
        schema["required"] = [*fixed, *chance.sample(names, chance.randrange(len(names) + 1))]
        return schema | chance.choice([{}, {"additionalProperties": False}])

    def part(depth, refers):
        match chance.randrange(9) if depth > 0 else None:
            case 0 | 1:
                return record(depth, refers)
            case 2:
                bounds = {"minItems": chance.randrange(2), "maxItems": chance.randrange(2, 4)}
                return {"type": "array", "items": part(depth - 1, refers)} | chance.choice([{}, bounds])
            case 3:
                return {"anyOf": [part(depth - 1, refers) for _ in range(chance.randrange(2, 4))]}
            case 4:
                kinds = [record(depth, refers, kind={"const": kind}) for kind in ("cat", "car")]
                return {chance.choice(["anyOf", "oneOf"]): kinds}
            case 5 if refers:
                return {"$ref": chance.choice(["#/$defs/shared", "#/$defs/tree"])}
            case 6:
                return {"type": "array", "prefixItems": [scalar(), scalar()], "items": False, "minItems": 2}
        return scalar()

    children = {"type": "array", "items": {"$ref": "#/$defs/tree"}, "maxItems": 2}
    tree = {"type": "object", "properties": {"value": scalar(), "children": children}, "required": ["value"]}
    root = record(3, True) if chance.random() < 0.6 else part(3, True)
    return root | {"$defs": {"shared": part(1, False), "tree": tree}}


def assert_fits(text, schema):
    jsonschema.validate(json.loads(text), schema, jsonschema.Draft202012Validator)


def record_of(value, **more):
    return {"type": "object", "properties": {"v": value}, "required": ["v"], **more}


def multiplying(keyword, last, levels=30):
    """Each definition refers to both of the next level's."""
    refs = [[{"$ref": f"#/$defs/{side}{level}"} for side in "ab"] for level in range(levels + 1)]
    inner = {f"{side}{level}": {keyword: refs[level + 1]} for level in range(levels) for side in "ab"}
    return refs[0][0] | {"$defs": inner | {f"{side}{levels}": last(side) for side in "ab"}}


def forking(levels=30):
    """Each definition adds one of two names to the next, so that no two ways through are alike."""
    ways = [
        [{"required": [f"{side}{at}"], "$ref": f"#/$defs/{at + 1}"} for side in "ab"] for at in range(levels)
    ]
    return {"$ref": "#/$defs/0", "$defs": {str(at): {"anyOf": way} for at, way in enumerate([*ways, [{}]])}}


_DIGIT, _KEYS = {"enum": [1, 2]}, {"enum": ["x", "y"]}
_LIST = {"type": "array", "items": _DIGIT, "minItems": 1, "maxItems": 2}
_CODE = {"type": "string", "pattern": r"^[a-c]{2}\([!?]$"}
_BY_KEY = {"type": "object", "properties": {"x": _DIGIT, "y": _DIGIT}, "additionalProperties": False}
_MAP = {"type": "object", "additionalProperties": _DIGIT}
_SMALL = {"type": "integer", "minimum": 0, "maximum": 3}
#: Schemas that cannot be enforced whole, each with what a reply must fit all the same.
PARTLY = [
    (record_of(_LIST | {"uniqueItems": True}), record_of(_LIST)),
    (record_of(_CODE | {"pattern": r"^(?!a(b|[)]))[a-c]{2}(?<!c)\([!?]$"}), record_of(_CODE)),
    (record_of({"type": "string", "pattern": r"(a)\1", "maxLength": 2}), record_of({"maxLength": 2})),
    (record_of(_MAP | {"propertyNames": _KEYS}), record_of(_BY_KEY)),
    (
        record_of(_MAP | {"propertyNames": {"$ref": "#/$defs/K"}}, **{"$defs": {"K": _KEYS}}),
        record_of(_BY_KEY),
    ),
    (record_of({"oneOf": [_SMALL, _DIGIT]}), record_of(_SMALL)),
    (record_of(_DIGIT | {"$ref": "#/$defs/missing"}, minProperties=5), record_of(_DIGIT)),
    (record_of(_DIGIT | {"$ref": "other.json"}, **{"if": {}, "not": {}}), record_of(_DIGIT)),
    (record_of(_DIGIT | {"type": "int", "required": True}), record_of(_DIGIT)),
]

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

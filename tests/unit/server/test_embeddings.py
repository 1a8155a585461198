"""`/v1/embeddings`, and search by meaning. The tests of the real model run where huggingface_hub's cache has it."""

import json

import pytest
from huggingface_hub import try_to_load_from_cache
from openai import OpenAI

from tabthink.documents.search import Search
from tabthink.embedding.model import COMMIT, FILES, NAME
from tabthink.native.embedding import open_embedder
from tests.support.asking import contract

real = pytest.mark.skipif(
    not all(isinstance(try_to_load_from_cache(NAME, file.path, revision=COMMIT), str) for file in FILES),
    reason=f"{NAME} is not downloaded",
)
#: How each vector starts in sentence-transformers 6.3.0, with `normalize_embeddings`.
REFERENCE = {
    "Either party may terminate this Agreement.": [0.02385, 0.0271, -0.00193, -0.01636, 0.01678, 0.04675],
    "Wie hoch ist die Kaution?": [0.09781, 0.05334, -0.023, -0.02383, -0.03203, -0.09787],
    "灯塔高三十米，大门朝西。": [0.09532, 0.02186, -0.02128, -0.00707, 0.09437, -0.02074],
    "word " * 300: [-0.00265, -0.01424, 0.05542, 0.02391, -0.09636, -0.03127],
}


@real
def test_the_vectors_are_those_of_sentence_transformers(serve):
    client = OpenAI(base_url=serve({}).url + "/v1", api_key="-")
    for encoding in ({}, {"encoding_format": "float"}):
        data = client.embeddings.create(model=NAME, input=list(REFERENCE), **encoding).data
        assert [each.embedding[:6] for each in data] == [
            pytest.approx(it, abs=1e-4) for it in REFERENCE.values()
        ]
        assert [getattr(each, "truncated", False) for each in data] == [False, False, False, True]


@real
async def test_other_words_and_another_language_find_the_clause():
    search = Search(patience=None)
    search.use(open_embedder())
    for question in ("Get out of the deal early", "Wie lang ist die Kündigungsfrist?"):
        assert (await search.find([contract("Maple")], question)).passages[0].page == 3


@pytest.mark.parametrize(
    ("body", "status", "param"),
    [
        ({}, 400, "input"),
        ({"input": []}, 400, "input"),
        ({"input": ["a", ""]}, 400, "input"),
        ({"input": [[1, 2]]}, 400, "input"),
        ({"input": "a", "dimensions": 64}, 400, "dimensions"),
        ({"input": "a", "encoding_format": "hex"}, 400, "encoding_format"),
        ({"input": "a", "model": "text-embedding-3-small"}, 404, "model"),
    ],
)
def test_a_bad_request_is_refused_by_its_field(serve, body, status, param):
    response = serve({}).call("/v1/embeddings", body)
    assert (response.status, json.load(response)["error"]["param"]) == (status, param)

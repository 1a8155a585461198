"""Turns a sentence into a typed object. Start `tabthink serve` first."""

import os

from openai import OpenAI
from pydantic import BaseModel, Field


class Person(BaseModel):
    name: str = Field(max_length=40)
    age: int = Field(ge=0, le=150)
    city: str = Field(max_length=40)


client = OpenAI(base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1"), api_key="unused")
completion = client.chat.completions.parse(
    model=client.models.list().data[0].id,
    messages=[{"role": "user", "content": "Who is this about? Ada is 36 years old, and lives in London."}],
    response_format=Person,
)
print(repr(completion.choices[0].message.parsed))

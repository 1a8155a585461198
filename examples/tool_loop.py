"""Lets the model call a function until it can answer. Start `tabthink serve` first."""

import json
import os

from openai import OpenAI


def get_weather(city: str) -> dict[str, object]:
    """A real program would look this up."""
    return {"city": city, "celsius": 21, "sky": "clear"}


FUNCTIONS = {"get_weather": get_weather}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "get_weather",
            "description": "Gives the current weather in a city.",
            "parameters": {
                "type": "object",
                "properties": {"city": {"type": "string"}},
                "required": ["city"],
            },
        },
    }
]

client = OpenAI(base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1"), api_key="unused")
model = client.models.list().data[0].id
messages = [{"role": "user", "content": "What is the weather in Paris?"}]

# A small model may go on calling, so the last round allows no call.
for choice in ("auto", "auto", "none"):
    completion = client.chat.completions.create(
        model=model, messages=messages, tools=TOOLS, tool_choice=choice
    )
    reply = completion.choices[0].message
    if not reply.tool_calls:
        break
    messages.append(reply)
    for call in reply.tool_calls:
        result = FUNCTIONS[call.function.name](**json.loads(call.function.arguments))
        print(f"{call.function.name}({call.function.arguments}) -> {result}")
        messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
print(reply.content)

"""Tools to offer, and chat templates that write calls in the ways that real ones do."""

import json

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {
    "type": "function",
    "function": {"name": "get_weather", "description": "Looks up.", "parameters": CITY},
}
CLOCK = {"type": "function", "function": {"name": "clock"}}


def plain_calls(*calls):
    """The text of calls, given as (name, arguments), in our plain format."""
    listed = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return f"<tool_call>{json.dumps(listed, ensure_ascii=False)}</tool_call>"


def template_with(calls):
    """tiny-r1's template, with tools. `calls` is the Jinja that writes `turn.tool_calls`."""
    return (
        "{% if tools %}Tools: {{ tools | tojson }}{% endif %}"
        "{% for turn in messages %}"
        "{% if turn.role == 'assistant' %}<｜Assistant｜>{{ turn.content }}"
        "{% if turn.tool_calls %}" + calls + "{% endif %}{{ eos_token }}"
        "{% elif turn.role == 'tool' %}<｜User｜>{{ turn.name }} says {{ turn.content }}"
        "{% else %}<｜User｜>{{ turn.content }}{% endif %}{% endfor %}<｜Assistant｜>"
    )


_EACH = "{% for call in turn.tool_calls %}{% set f = call.function %}"
#: As Qwen's, Llama 3's and Granite's write them.
TAGGED = template_with(_EACH + "<tool_call>\n{{ f | tojson }}{{ '\n' }}</tool_call>{% endfor %}")
UNMARKED = template_with(
    _EACH + '{"name": "{{ f.name }}", "parameters": {{ f.arguments | tojson }}}{% endfor %}'
)
LISTED = template_with("<|tool_call|>{{ turn.tool_calls | map(attribute='function') | list | tojson }}")

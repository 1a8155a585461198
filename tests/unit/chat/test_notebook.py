"""A chat as a Jupyter notebook."""

import json

import nbformat

from tests.support.chat_tabs import Browser, in_no_time

ANSWER = """Use \\( a_1 \\) and
\\[
b^2
\\]
but `\\(this\\)` is code.

1. First:

   ```python
   def f():
       return "\\(🧮\\)"
   ```

```text
```python
\\(as written\\)
```

````Py title
print('''
```
''')
````
Last:
```python
never_closed("""


@in_no_time
async def test_python_blocks_become_cells_and_formulas_get_dollars():
    tab = Browser().tab()
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Fix it\n```python\nbroken(\n```"},
        {"role": "assistant", "content": f"<think>Try\n```python\ndraft()\n```</think>{ANSWER}"},
    ]
    await tab.bring(json.dumps(messages).encode())
    await tab.do("export", format="notebook", chat=tab.last("chat_imported")["chat"])
    file = tab.last("chat_file")
    assert file["name"].endswith(".ipynb")
    nbformat.validate(json.loads(file["text"]))

    cells = nbformat.reads(file["text"], as_version=4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    assert code == ['def f():\n    return "\\(🧮\\)"', "print('''\n```\n''')"]
    title, question, opening, between, last = (cell.source for cell in cells if cell.cell_type == "markdown")
    assert title.endswith("## System\n\nBe brief.")
    assert question == "## You\n\n" + messages[1]["content"]
    assert "draft()" in opening
    assert opening.endswith("Use $a_1$ and\n$$\nb^2\n$$\nbut `\\(this\\)` is code.\n\n1. First:")
    assert between == "```text\n```python\n\\(as written\\)\n```"
    assert last == "Last:\n```python\nnever_closed(\n```"

"""Python's checks of the maths in a reply. This package knows no model, no stored chat and no browser.

| Folder       | Job                                                              | Loads SymPy |
|--------------|------------------------------------------------------------------|-------------|
| `notation`   | Formulas as text: one spelling, their bracketings, typesetting   | No          |
| `question`   | A question's words to a task, and every reading of that task     | No          |
| `reply`      | Finding the final answer in a reply                              | No          |
| `maths`      | Working out one reading, to a result that has a type             | Yes         |
| `answers`    | Comparing an answer with a result of each type: `check_answer`   | Yes         |
| `context`    | What the earlier messages of a chat do to a verdict              | No          |
| `arithmetic` | Marking wrong calculations in a reply: `find_slips`              | No          |
| `vote`       | Counting the final answers of several attempts: `tally`          | No          |
"""

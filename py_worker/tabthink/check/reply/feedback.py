"""The message with which "Tell the model" sends a finding back."""

import re

#: The words before and after the finding, in English and in Chinese.
_FRAMES = (
    ("Python checked your answer. ", "\n\nPlease work it out again, and put your final answer in \\boxed{}."),
    ("Python 检验了你的答案：", "\n\n请重新解答，并把最终答案写在 \\boxed{} 中。"),
)
_MESSAGE = "|".join(f"{re.escape(before)}.{{0,4000}}?{re.escape(after)}" for before, after in _FRAMES)


def feedback(question: str, finding: str) -> str:
    """The message that sends `finding` back to the model, in the question's language."""
    before, after = _FRAMES[bool(re.search("[\u4e00-\u9fff]", question))]
    return before + finding + after


def is_feedback(text: str) -> bool:
    return any(text.startswith(before) and text.endswith(after) for before, after in _FRAMES)


def without_feedback(text: str) -> str:
    """`text` without the messages of this kind in it, which are not the user's own words."""
    return re.sub(_MESSAGE, "", text, flags=re.DOTALL)

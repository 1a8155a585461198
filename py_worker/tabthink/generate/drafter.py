"""Drafts tokens for speculative decoding by n-gram lookup: those that followed when the last few tokens last occurred."""

#: The longest n-gram that is searched for. A match grows while its drafts are right, up to `_LONGEST_MATCH`.
_LONGEST_SEARCH, _LONGEST_MATCH = 4, 8
#: How often a drafted token is right in the default model's replies, by the length of its match.
_USUAL_HIT_RATES = (0.0, 0.2, 0.35, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8)
#: The weight of the latest outcome in a hit rate.
_LEARNING = 1 / 16


class NgramDrafter:
    """Every new token updates the hit rates, whether or not a draft was verified for it."""

    def __init__(self) -> None:
        #: A character for each token, so that `str.rfind` does the searching.
        self._text = ""
        #: The last `_matched` tokens also stand just ahead of `_source`.
        self._source = self._matched = 0
        self._hit_rates = list(_USUAL_HIT_RATES)

    def __len__(self) -> int:
        return len(self._text)

    def start(self, tokens: list[int]) -> None:
        """Starts on another sequence, and keeps the hit rates."""
        self._text = "".join(map(chr, tokens))
        self._search(_LONGEST_SEARCH)

    def append(self, token: int) -> None:
        self._text += chr(token)
        matched = self._matched
        hit = matched > 0 and self._text[self._source] == self._text[-1]
        self._hit_rates[matched] += (hit - self._hit_rates[matched]) * _LEARNING
        if hit and matched >= _LONGEST_SEARCH:
            self._source, self._matched = self._source + 1, min(matched + 1, _LONGEST_MATCH)
        else:
            self._search(min(matched + 1, _LONGEST_SEARCH))

    def draft(self, count: int) -> list[int]:
        """`count` tokens, or none if there is no match. If fewer follow the match, they are repeated."""
        following = self._text[self._source : self._source + count] if self._matched else ""
        return [*map(ord, (following * count)[:count])]

    def gains(self, most: int) -> list[float]:
        """The expected tokens from a step with 0, 1, and so on up to `most` drafted tokens."""
        gains, chance = [1.0], float(self._matched > 0)
        for matched in range(self._matched, self._matched + most):
            chance *= self._hit_rates[min(matched, _LONGEST_MATCH)]
            gains.append(gains[-1] + chance)
        return gains

    def _search(self, longest: int) -> None:
        text = self._text
        for length in range(min(longest, len(text)), 0, -1):
            if (start := text.rfind(text[-length:], 0, len(text) - 1)) >= 0:
                self._source, self._matched = start + length, length
                return
        self._matched = 0

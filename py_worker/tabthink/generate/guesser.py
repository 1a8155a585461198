"""Guesses the next tokens: those that followed the latest earlier occurrence of the last few."""

#: The most tokens that are looked for. A match that goes on hitting is kept, and counted up to `_LONGEST_MATCH`.
_LONGEST_SEARCH, _LONGEST_MATCH = 4, 8
#: How often a guess is right in the default model's replies, by the length of its match.
_USUAL_HIT_RATES = (0.0, 0.2, 0.35, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8)
#: The weight of the latest outcome in a hit rate.
_LEARNING = 1 / 16


class Guesser:
    """It learns from every token whether it would have been right, so learning costs no step."""

    def __init__(self) -> None:
        #: A character for each token, so that `str.rfind` does the searching.
        self._text = ""
        #: The last `_matched` tokens also stand just ahead of `_source`.
        self._source = self._matched = 0
        self._hit_rates = list(_USUAL_HIT_RATES)

    def __len__(self) -> int:
        return len(self._text)

    def start(self, tokens: list[int]) -> None:
        """Turns to another text. The hit rates stay."""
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

    def guess(self, count: int) -> list[int]:
        """So many tokens, or none. A match near the end goes on into its own repetition."""
        following = self._text[self._source : self._source + count] if self._matched else ""
        return [*map(ord, (following * count)[:count])]

    def gains(self, most: int) -> list[float]:
        """The tokens to expect from a step with no guess, with one, and so on up to `most`."""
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

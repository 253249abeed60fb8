"""The encoding and decoding of one sequence, as text for the terminal."""

from collections.abc import Sequence
from itertools import takewhile

from fofe.encoding.sparse import cutoff, decode, encode
from fofe.views.terminal import format_table, to_single_line


def format_encoding_steps(symbols: Sequence[str], alpha: float) -> str:
    """Return the code after each symbol, and what decoding the last code gives."""
    vocabulary = {symbol: index for index, symbol in enumerate(dict.fromkeys(symbols))}
    symbol_ids = [vocabulary[symbol] for symbol in symbols]
    codes = [
        encode(symbol_ids[:n], len(vocabulary), alpha).toarray()[0]
        for n in range(len(symbol_ids) + 1)
    ]
    steps = [
        (n, symbol, *(f"{weight:.6g}" for weight in code))
        for n, (symbol, code) in enumerate(zip(["", *symbols], codes, strict=True))
    ]
    parts = [
        f"z[n] = {alpha} * z[n-1] + e[n], where e[n] is 1 for the nth symbol and 0 for the others.",
        format_table([("n", "Symbol", *vocabulary), *steps], text_columns=2),
    ]
    if alpha == 0:
        parts.append("Not decoded: at alpha 0 the code contains only the last symbol.")
    elif alpha > 0.5:
        parts.append(
            "Not decoded: above alpha 0.5 earlier symbols can outweigh the last one, and at some "
            "such\nalphas two sequences share a code. Give an alpha of at most 0.5."
        )
    else:
        names = list(vocabulary)
        parts.append(_format_decoding(symbols, [names[k] for k in decode(codes[-1], alpha)], alpha))
    return "\n\n".join(parts)


def _format_decoding(symbols: Sequence[str], decoded: Sequence[str], alpha: float) -> str:
    method = (
        "To decode: the largest entry is the last symbol's. Subtract 1 from it, divide the code\n"
        "by alpha, and repeat."
    )
    if list(decoded) == list(symbols):
        return f"{method}\nDecoded: {to_single_line(' '.join(decoded))}"
    reversed_pairs = zip(reversed(symbols), reversed(decoded), strict=False)
    match_count = len(list(takewhile(lambda pair: pair[0] == pair[1], reversed_pairs)))
    outcome = (
        f"the last {match_count} of {len(symbols)} symbols were recovered"
        if match_count < len(symbols)
        else "the sequence was recovered with extra symbols before it"
    )
    cause = (
        f"The cutoff keeps only the last {match_count}"
        if match_count == cutoff(alpha) < len(symbols)
        else "Each division magnifies float64's rounding errors"
    )
    return (
        f"{method}\nNot decoded: {outcome}.\n"
        f"{cause}. Decoding is exact while alpha**length >= 2**-40."
    )

from hypothesis import given
from hypothesis import strategies as st

from fofe.corpora.document import Mention
from fofe.views.nesting import Opening, insert_brackets

TEXT = "abcdefghijkl"
boundaries = st.sets(st.integers(0, len(TEXT)), min_size=2, max_size=2).map(sorted)


@given(st.lists(boundaries, max_size=8))
def test_brackets_match_and_contain_exactly_their_mentions(spans):
    mentions = [Mention(a, b, str(index), TEXT[a:b]) for index, (a, b) in enumerate(spans)]
    inside = dict.fromkeys(mentions, "")
    text, stack = "", []
    for piece in insert_brackets(TEXT, mentions):
        if isinstance(piece, str):
            text += piece
            for mention in stack:
                inside[mention] += piece
        elif isinstance(piece, Opening):
            stack.append(piece.mention)
        else:
            assert stack.pop() == piece.mention
    assert (text, stack) == (TEXT, [])
    assert inside == {mention: mention.text for mention in mentions}

from fofe.fragments.examples import Examples
from fofe.training import shards
from fofe.training.shards import Stage, split_long_sentences


def test_epochs_take_the_shards_in_rotation():
    stage = Stage(read_shard=None, shard_count=3, shards_per_epoch=2, epochs=3)
    assert [stage.get_shard_indices(epoch) for epoch in range(3)] == [[0, 1], [2, 0], [1, 2]]


def test_a_long_sentence_is_split_outside_its_mentions(make_document, monkeypatch):
    monkeypatch.setattr(shards, "MAX_STEP_SENTENCE_LENGTH", 4)
    document = make_document("a b c ", ("d e f", "LOC"), " g h ", ("i", "LOC"), " j k l m")
    examples = split_long_sentences(Examples.from_documents([document], ["LOC"], False, True))
    assert examples.token_batch.sentence_offsets.tolist() == [0, 6, 8, 12, 13]

import pytest

from fofe.corpora.reading import read_corpus
from fofe.errors import CorpusError, CorpusWarning

NAMED_ENTITY = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n"
PART_OF_SPEECH = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"


def get_mentions(documents):
    return [(span.text, span.label) for document in documents for span in document.mentions]


def make_conllu(*rows):
    return "".join(f"{n}\t{word}\t_\t_\t_\t_\t0\t_\t_\t{misc}\n" for n, word, misc in rows)


def make_webanno(header, *rows):
    body = "".join(row.replace(" ", "\t") + "\t\n" for row in rows)
    return f"#FORMAT=WebAnno TSV 3.3\n{header}\n\n#Text=...\n{body}"


def make_conll2012(*rows):
    return "".join(f"d 0 0 {word} NN * - - - - {tag} -\n" for word, tag in rows) + "\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("webanno.tsv", "webanno"),
        ("hipe_header.tsv", "hipe"),
        ("bracket_tags.conll", "conll2012"),
        ("misc_column.conllu", "conllu"),
        ("universal_ner.iob2", "uner"),
        ("nested_two_layers.tsv", "germeval"),
        ("suc_13_columns.conll", "suc"),
        ("sentence_a_line.iob", "spacy-iob"),
        *(
            (f"{name}.tsv", "conll")
            for name in ["ragged_layers", "other_outside", "header_row", "token_with_space"]
        ),
    ],
)
def test_content_decides_the_format_and_tagging_reads_the_same(cases, read_text, name, expected):
    detections = []
    text = (cases / "corpus" / name).read_text(encoding="utf-8")
    documents = read_text(text, read_mentions=False, on_format_detected=detections.append)
    assert [detection.format.name for detection in detections] == [expected]
    annotated = read_corpus(cases / "corpus" / name)
    assert [each.text for each in documents] == [each.text for each in annotated]
    assert get_mentions(annotated)
    assert not get_mentions(documents)


@pytest.mark.parametrize(
    "text",
    [
        "Ada Lovelace lived in London.\nI think so.\n",
        "Call Orla\nPlan B\nVitamin O\nBuy milk\n",
        "The B-52 flew over Oslo.\nA U-boat sank.\n",
        "Plan B works\n",
        "We went out today\n\nIt rained all day\n",
        "Send an e-mail\n",
        "I want a B-grade film\n",
        "O Romeo\nO Juliet\n",
        "Oslo 0\nBergen 0\nParis 2\n",
        "city,flag\nOslo,0\nParis,0\n",
        "id\tbody\tgrade\n1\tOrla left Oslo today\tO\n2\tRain fell in Bergen\tB-minus\n",
        "name,blood\nAda Lovelace,O\nOrla Venn,O\nTavi Rusk,A\n",
        "name,manager\nAda,None\nOrla,None\nTavi,Ada\n",
        "en:Oslo\nsv:Oslo\n",
        "# Notes\n\n- Oslo\n- Bergen\n\n- Paris\n",
    ],
)
def test_prose_and_records_are_not_columns(read_text, text):
    detections = []
    read_text(text, read_mentions=False, on_format_detected=detections.append)
    assert detections[0].format.name == "text"


def test_conllu_multiword_tokens_and_empty_nodes(read_text):
    text = make_conllu(
        ("1-2", "del", "_"),
        (1, "de", "_"),
        (2, "el", "Gloss=e-mail"),
        ("2.1", "va", "_"),
        ("3-4", "Orla's", "SpaceAfter=No|ner=S-PER"),
        (3, "Orla", "_"),
        (4, "'s", "_"),
        (5, "Oslo", "NE=B-LOC|SpaceAfter=No"),
    )
    [document] = read_text(text)
    assert document.text == "de el Orla's Oslo"
    assert get_mentions([document]) == [("Orla's", "PER"), ("Oslo", "LOC")]


def test_conllu_without_tags_can_only_be_tagged(read_text):
    text = make_conllu((1, "Oslo", "SpaceAfter=No"), (2, ".", "_"))
    assert read_text(text, read_mentions=False)[0].text == "Oslo ."
    with pytest.raises(CorpusError, match=r":1: no row has an entity tag"):
        read_text(text)


def test_hipe_documents_sentences_and_default_column(read_text):
    [first, second] = read_text(
        "TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tMISC\n# hipe2022:document_id = a\n"
        "Oslo\tB-loc\tB-loc.adm\tEndOfLine|EndOfSentence\n#\tO\tO\t_\n\n"
        "# hipe2022:document_id     = b\n# hipe2022:date     = 1890\nRain\tO\tO\t_\n"
    )
    assert (first.id, first.text, first.sentences, second.id) == ("a", "Oslo #", [0, 1], "b")
    assert get_mentions([first]) == [("Oslo", "loc")]


def test_universal_ner_ignores_the_source_corpus_tags(read_text):
    documents = read_text("# sent_id = 1\n1\tOslo\tB-LOC\tB-GPE\t-\n2\twon\tO\tO\t-\n")
    assert get_mentions(documents) == [("Oslo", "LOC")]


def test_conll2012_parts_and_nested_brackets(read_text):
    sentence = make_conll2012(("Oslo", "(ORG(GPE)"), ("Bank", "*)"), ("#", "*"))
    text = "".join(f"#begin document (d); part 00{n}\n{sentence * 2}#end document\n" for n in "01")
    documents = read_text(text)
    assert [(each.id, each.sentences) for each in documents] == [
        ("d/000", [0, 3]),
        ("d/001", [0, 3]),
    ]
    assert get_mentions(documents) == [("Oslo Bank", "ORG"), ("Oslo", "GPE")] * 4


@pytest.mark.parametrize("tag", ["(ORG*", "*)"])
def test_conll2012_unbalanced_bracket_is_rejected(read_text, tag):
    with pytest.raises(CorpusError, match=r":2: .*bracket"):
        read_text(make_conll2012(("a", "*"), ("b", tag), ("c", "*")))


def test_spacy_iob_with_parts_of_speech_and_bars(read_text):
    [document] = read_text("Oslo|NNP|B-LOC ||SYM|O a|b|NN|O\n")
    assert (document.text, get_mentions([document])) == ("Oslo | a|b", [("Oslo", "LOC")])


def test_spacy_iob_invalid_token_is_rejected(read_text):
    with pytest.raises(CorpusError, match=r":2: .*'left'"):
        read_text("a|O b|O\nOrla|B-PER left\n", format="spacy-iob")


def test_webanno_escapes_subtokens_and_other_layers(read_text):
    text = make_webanno(
        PART_OF_SPEECH + NAMED_ENTITY,
        r"1-1 0-4 a\_b\; NN * GPE\_LOC",
        "1-2 5-17 😀Oslo-based JJ _ _",
        "1-2.1 7-11 Oslo _ * LOC",
        "1-3 18-22 Orla NN * PER",
        "1-4 23-27 Tavi NN * PER",
    )
    expected = [("a_b;", "GPE_LOC"), ("Oslo", "LOC"), ("Orla", "PER"), ("Tavi", "PER")]
    assert get_mentions(read_text(text)) == expected


def test_webanno_custom_layers(read_text):
    text = make_webanno("#T_SP=webanno.custom.Drug|\n", "1-1 0-1 a *[1]", "1-2 2-3 b *[1]")
    assert get_mentions(read_text(text)) == [("a b", "Drug")]
    text = make_webanno("#T_SP=webanno.custom.Entity|Role|Kind\n", "1-1 0-1 a agent PER")
    with pytest.raises(CorpusError, match=r"5 is Entity\.Kind"):
        read_text(text)
    assert get_mentions(read_text(text, tag_columns=[5])) == [("a", "PER")]


def test_webanno_annotation_without_a_type_is_reported(read_text):
    with pytest.warns(CorpusWarning, match="no type"):
        assert not get_mentions(read_text(make_webanno(NAMED_ENTITY, "1-1 0-1 a * *")))

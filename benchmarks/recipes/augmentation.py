"""Synthetic training text: swapped names, layouts other than prose, and text without names."""

import ast
import random
import re
import string
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

from benchmarks.raw_text import join_documents, make_document
from fofe import Document

type NamePools = dict[str, list[str]]
"""Names by type. GIVEN and FAMILY are the parts of people's names."""

_LABELS = {"GIVEN": "PER", "FAMILY": "PER", "PER": "PER", "ORG": "ORG", "LOC": "LOC"}
_SLOT = re.compile(r"\{(\w+)\}")
_HASHTAG = re.compile(r"# ?(\w+)")
_FILLERS = {
    "greeting": "Hi|Hello|Dear|Hey|Good morning|Morning|Thanks|Thank you|Hi there|Sorry|Welcome",
    "closing": "Best|Regards|Best regards|Kind regards|Thanks|Cheers|Sincerely|Love|Many thanks",
    "title": "Mr|Mr.|Ms|Ms.|Mrs.|Dr|Dr.|Prof.|Professor",
    "job": "Senior Analyst|Sales Director|Head of Research|Project Manager|Chief Executive Officer"
    "|Software Engineer|Legal Counsel|Office Manager|Vice President|Managing Editor",
    "person_field": "Name|From|To|Cc|Author|Contact|Customer|Patient|Owner|Attendee|Signed|Speaker",
    "location_field": "City|Location|Address|Destination|Born|Venue|Origin|Region|Place of birth",
    "company_field": "Company|Employer|Client|Supplier|Organisation|Publisher|Vendor|Affiliation",
    "heading": "Introduction|Summary|Next Steps|Terms and Conditions|Contact Us|Table of Contents"
    "|Getting Started|Frequently Asked Questions|Privacy Policy|Read More|Sign In|Order Total"
    "|Meeting Notes|Action Items|Related Articles|Status|Description|Quantity|Due Date|Results",
    "verb": "Visits|Leaves|Returns to|Speaks in|Arrives in|Wins in|Is Arrested in|Moves to",
    "level": "INFO|DEBUG|WARN|WARNING|ERROR|FATAL|TRACE",
    "event": "Connection refused|Request timed out|Starting worker|Retrying|Cache miss|Not Found"
    "|Permission denied|Internal Server Error|Job finished|Invalid argument|Out of memory",
    "noun": "user|item|request|buffer|config|index|value|result|node|session|handler|path|token",
    "type": "String|Integer|List|Map|Object|Error|Exception|Builder|Factory|Stream|Client|Event",
    "method": "GET|POST|PUT|DELETE",
}
_TEMPLATES = [
    *("{greeting} {GIVEN},", "{greeting} {GIVEN}!", "{greeting}, {GIVEN}.", "{GIVEN},"),
    *("Dear {title} {FAMILY},", "{greeting} {PER},", "{greeting} {GIVEN} and {GIVEN},"),
    *("{greeting} all,", "{greeting} team,", "Dear Sir or Madam,", "{closing},", "{job}"),
    *("{closing},\n{GIVEN}", "{closing}, {GIVEN}", "{closing},\n{PER}\n{job}\n{ORG}", "- {GIVEN}"),
    *("{PER}, {job}, {ORG}", "{PER} | {job} | {ORG}", "On {date}, {PER} wrote:", "By {PER}"),
    *("{person_field}: {PER}", "{location_field}: {LOC}", "{company_field}: {ORG}"),
    *("{PER}", "{LOC}", "{ORG}", "- {PER}", "* {LOC}", "{number}. {ORG}", "{PER} ({ORG})"),
    *("{PER}\t{ORG}\t{LOC}", "{number}\t{PER}\t{date}", "| {PER} | {LOC} | {number} |"),
    *("{PER}, {PER} and {PER}", "{LOC}, {LOC}", "{PER}; {PER}; {PER}", "[{time}] {GIVEN}: ok"),
    *("{PER} {verb} {LOC}", "{ORG} Names {PER} as {job}", "{heading}", "{heading}: {number}"),
    *("{date} {time} {level} {event}", "[{level}] {noun}_{noun}: {event} (code {number})"),
    *("at {type}{type}.{noun}({type}{type}.java:{number})", "{level} in {type}.{noun}: {event}"),
    *("{type}{type} at {type}.{noun}({type}.java:{number})", 'File "{noun}.py", line {number}'),
    *("{method} /api/{noun}/{number} HTTP/1.1 {number}", "{type}{type}: {event}", "{id} {id}"),
    *("{type} {noun} = new {type}{type}({noun}, {number});", "class {type}{type}({type}):"),
    *("def get_{noun}(self, {noun}: {type}) -> None:", "SELECT {noun} FROM {noun} WHERE {noun}"),
    *('"{noun}": "{id}", "{noun}": {number},', "{number}\t{number}\t{date}\t{id}"),
]
_RESULT_TEMPLATES = [
    *("{team} {score} {team} {score}", "{team} {score} {team} {score} (halftime {score}-{score})"),
    *(
        "{team} {score} {score} {score} {score} {score} {score}",
        "{team} at {team}",
        "{team} v {team}",
    ),
    *(
        "{team} {score} {score} .{score}{score}{score} {score}",
        "{city} {date}",
        "{city}, {city} {date}",
    ),
    *(
        "{score}. {athlete} ({city}) {score}:{score}.{score}",
        "{score}. {athlete} ({city}) {team} {score}",
    ),
    "{athlete} ({city}) beat {athlete} ({city}) {score}-{score} {score}-{score}",
    "{team} beat {team} {score}-{score} in the league, and {athlete} scored twice.",
    "{team} manager {athlete} said his side deserved to win at {team}.",
    *("{athlete} c {surname} b {surname} {score}", "{surname} {score}-{score}-{score}-{score}"),
    "Scorers: {team} - {athlete} ({score}th minute), {athlete} ({score}th)",
]


def collect_names(documents: Iterable[Document]) -> NamePools:
    """Return the distinct capitalised names that always have the same label."""
    label_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for mention in document.mentions:
            if mention.text[0].isupper() and (mention.score is None or mention.score > 0.9):
                label_counts[mention.text][mention.label] += 1
    pools: NamePools = defaultdict(list)
    for name, counts in label_counts.items():
        if len(counts) == 1 and name.isprintable():
            pools[next(iter(counts))].append(name)
    pools["PER"] = [name for name in pools["PER"] if " " in name]
    full_names = [name.split() for name in pools["PER"]]
    pools["GIVEN"] = [parts[0] for parts in full_names if parts[0].isalpha()]
    pools["FAMILY"] = [parts[-1] for parts in full_names if parts[-1].isalpha()]
    return pools


def collect_frequent_locations(documents: Iterable[Document]) -> list[str]:
    """Return the locations that recur, which are mostly countries and large cities."""
    counts = Counter(m.text for d in documents for m in d.mentions if m.label == "LOC")
    return [name for name, count in counts.items() if count >= 5 and name.istitle()]


def swap_names(document: Document, pools: NamePools, rng: random.Random) -> Document:
    """Replace each person, organisation and location with another, in the same letter case."""
    parts, position = [], 0
    for start, end, label, name, _ in document.mentions:
        if start < position:
            continue
        if label in _LABELS:
            is_single_name = label == "PER" and " " not in name
            new_name = rng.choice(
                pools[rng.choice(["GIVEN", "FAMILY"]) if is_single_name else label]
            )
            if name.islower():
                new_name = new_name.lower()
            elif name.isupper() and len(name) > 5:  # A shorter one is probably an acronym.
                new_name = new_name.upper()
            name = new_name
        parts += [Document(document.text[position:start]), _make_name(name, label)]
        position = end
    return join_documents([*parts, Document(document.text[position:])], "")


def normalize_hashtags(document: Document, locations: Set[str]) -> Document:
    """Exclude `#` from mentions, and label each hashtag that is in `locations`."""
    spans = [
        (end - len(name.lstrip("# ") or name), end, label)
        for _, end, label, name, _ in document.mentions
    ]
    for hashtag in _HASHTAG.finditer(document.text):
        start, end = hashtag.span(1)
        if hashtag[1] in locations and all(end <= span[0] or span[1] <= start for span in spans):
            spans.append((start, end, "LOC"))
    return make_document(document.text, sorted(spans))


def to_hashtags(document: Document) -> Document:
    """Write each location as a hashtag."""
    parts, position = [], 0
    for start, end, label, name, _ in document.mentions:
        is_hashtag = label == "LOC" and name.replace(" ", "").isalpha()
        parts.append(Document(document.text[position:start] + ("#" if is_hashtag else "")))
        parts.append(_make_name(name.replace(" ", "") if is_hashtag else name, label))
        position = end
    return join_documents([*parts, Document(document.text[position:])], "")


def read_source_code() -> list[Document]:
    """Return the standard library's top-level modules as lines of code without prose."""
    documents: list[Document] = []
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[::3]:
        code = ast.unparse(ast.parse(path.read_bytes()))
        # Only lines without strings, which could contain a name.
        lines = re.findall(r"(?m)^ *([^'\"\n]*[(=][^'\"\n]*)$", re.sub(r'(?s)""".*?"""', "", code))
        documents += map(Document, lines)
    return documents


def to_title_case(document: Document) -> Document:
    """Capitalise every word, as many headlines do."""
    text = re.sub(r"(?<!\S)[a-z]", lambda match: match[0].upper(), document.text)
    return make_document(text, [mention[:3] for mention in document.mentions])


def generate_layouts(count: int, pools: NamePools, rng: random.Random) -> list[Document]:
    """Return greetings, signatures, form fields, list items, table rows, logs and code."""
    return [_fill_template(template, pools, rng) for template in rng.choices(_TEMPLATES, k=count)]


def generate_results(
    count: int, locations: list[str], pools: NamePools, rng: random.Random
) -> list[Document]:
    """Return sports results and datelines for a teacher to label, since a city may be a team."""
    short_names = [name for name in pools["LOC"] + pools["ORG"] if name.count(" ") < 2]

    def fill_slot(slot: re.Match[str]) -> str:
        match slot[1]:
            case "team" | "city":
                is_obscure = slot[1] == "team" and rng.random() < 0.4
                name = rng.choice(short_names if is_obscure else locations)
                return name.upper() if rng.random() < 0.2 else name
            case "athlete":
                return rng.choice(pools["PER"])
            case "surname":
                return rng.choice(pools["FAMILY"])
            case "score":
                return str(int(rng.expovariate(0.2)))
            case name:
                return _generate_filler(name, rng)

    templates = rng.choices(_RESULT_TEMPLATES, k=count)
    return [Document(_SLOT.sub(fill_slot, template)) for template in templates]


def sample_documents(
    documents: Sequence[Document], count: int, rng: random.Random
) -> list[Document]:
    """Return `count` documents that have a mention, with replacement."""
    return rng.choices([document for document in documents if document.mentions], k=count)


def _make_name(name: str, label: str) -> Document:
    return make_document(name, [(0, len(name), label)])


def _fill_template(template: str, pools: NamePools, rng: random.Random) -> Document:
    parts = []
    for index, piece in enumerate(_SLOT.split(template)):
        is_slot = index % 2 == 1
        if is_slot and piece in _LABELS:
            parts.append(_make_name(rng.choice(pools[piece]), _LABELS[piece]))
        else:
            parts.append(Document(_generate_filler(piece, rng) if is_slot else piece))
    return join_documents(parts, "")


def _generate_filler(slot: str, rng: random.Random) -> str:
    match slot:
        case "number":
            return str(rng.randrange(10 ** rng.randint(1, 4)))
        case "date":
            return f"{rng.randint(1990, 2030)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        case "time":
            return f"{rng.randrange(24):02}:{rng.randrange(60):02}"
        case "id":
            return "".join(rng.choices(string.ascii_uppercase + string.digits * 3, k=8))
        case _:
            return rng.choice(_FILLERS[slot].split("|"))

"""One methods section for the whole study, which says each thing once and cites each source."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from twinfer.formatting import listing
from twinfer.names import fold
from twinfer.present.section import Section
from twinfer.report.document import Document

# Not after an abbreviation such as "St.".
FULL_STOP = re.compile(r"(?<=\.)(?<!\b[A-Z][a-z]\.)(?<!\bvs\.)(?<!\bal\.) (?![a-z(])")
# A sentence that leans on the last stays with it.
_SENTENCE_END = re.compile(
    rf"(?<!Bayesian methods\.){FULL_STOP.pattern}"
    r"(?!(?:Its?|The(?:y|ir|se)|This|In each|The numbers lost)\b)"
)
_ROW_COUNT = re.compile(r"(All|Of) \d")
# A heading would be longer than so short a sentence.
_WORTH_SHARING = 50
_COAUTHORS = r"(?:(?:, | and |–)[A-Z]\w+)*+"
_REST_OF_CLAUSE = r"(?:\([^()]*\)|[^()])*?(?=[,;:] | and |\.(?: |$)|\))"
_REFERENCE = re.compile(r"(.+?) \((\d{4}[a-z]?)\)\. (\w+:)?")


@dataclass
class Passage:
    lead: str = ""
    """The heading that runs into it."""
    sentences: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text) if text else []


def references(document: Document) -> list[str]:
    sections = (entry.section for entry in document.entries if entry.section)
    return sorted({each for section in sections for each in section.references}, key=fold)


def study_methods(document: Document) -> list[Passage]:
    """Each analysis's own methods, those that some share, and last the conventions."""
    done = [(*headed, section) for headed in document.headed() if (section := headed[2].section)]
    sections = {number: section for number, *_, section in done}
    general = Passage("", _shared_conventions(sections.values()))
    passages: dict[tuple[int, ...], Passage] = {}
    users: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number, heading, entry, section in done:
        passages[number,] = Passage(f"{number}. {heading}")
        said = [*sentences(entry.rows), *sentences(section.methods), *section.conventions]
        for sentence in dict.fromkeys(said):
            if sentence not in general.sentences:
                # Each analysis gives its own count of rows, though another's be the same.
                own = _ROW_COUNT.match(sentence) or len(sentence) < _WORTH_SHARING
                users[sentence, number if own else 0].append(number)
    for (sentence, _), numbers in users.items():
        if tuple(numbers) not in passages:
            passages[*numbers,] = Passage(f"Analyses {_spans(numbers)}")
        passages[*numbers,].sentences.append(sentence)
    general.sentences.append("The supplement says how the data were read and prepared.")
    general.sentences.append(document.software(sections.values()))
    general.lead = "In general" if len(done) > 1 else ""
    # What analyses share follows the last of them, unless it is how their methods open.
    openings = {each for section in sections.values() for each in sentences(section.methods)[:1]}
    places = {
        numbers: (numbers[0], -len(numbers))
        if openings & set(passage.sentences)
        else (numbers[-1], len(numbers))
        for numbers, passage in passages.items()
    }
    order = sorted(passages, key=lambda numbers: places[numbers])
    for reference in references(document):
        citing = {number for number in sections if reference in sections[number].references}
        theirs = [passages[numbers] for numbers in order if citing.issuperset(numbers)]
        if not _cite_in_place(reference, [*theirs, general]):
            same = next((numbers for numbers in order if citing == set(numbers)), None)
            (passages[same] if same else general).references.append(reference)
    written = [*(passages[numbers] for numbers in order), general]
    for passage in written:
        if cited := ["{} ({})".format(*_source(each)) for each in passage.references]:
            passage.sentences.append(f"For these methods, see {listing(cited)}.")
    return [passage for passage in written if passage.sentences]


def _spans(numbers: list[int]) -> str:
    """`1 to 4, 8 and 9`."""
    spans: list[str] = []
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in group]
        spans += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return listing(spans)


def _shared_conventions(sections: Iterable[Section]) -> list[str]:
    """Of sentences that differ only in their numbers, none can be said of the study."""
    counts = Counter(each for section in sections for each in dict.fromkeys(section.conventions))
    forms = {sentence: re.sub(r"\d[\d.,]*", "0", sentence) for sentence in counts}
    variants = Counter(forms.values())
    return [each for each, times in counts.items() if times > 1 and variants[forms[each]] == 1]


def _source(reference: str) -> tuple[str, str]:
    """`Box and Cox`, `1964`."""
    if not (found := _REFERENCE.match(reference)):
        return reference.partition(".")[0], "undated"
    names = [re.sub(r" [A-Z][A-Z-]*$", "", name) for name in found[1].split(", ")]
    return listing(names) if len(names) < 3 else f"{names[0]} et al.", found[2]


def _cite_in_place(reference: str, passages: Sequence[Passage]) -> bool:
    """Cite it after the first clause that names its first author, or the software it describes."""
    authors, year = _source(reference)
    author = re.escape(re.split(" and | et al", authors)[0])
    places = [(p.sentences, at) for p in passages for at in range(len(p.sentences))]
    if any(re.search(rf"{author}[^()]*?\(?{year}", texts[at]) for texts, at in places):
        return True
    software = found[3] if (found := _REFERENCE.match(reference)) else None
    name = f"(?:{author}|(?i:{software[:-1]}))" if software else author
    credited = rf"\b(?:of|by|following) {author}{_COAUTHORS}(?=[.;]| (?:on|in|for) )"
    # A name with a year is that of another work.
    named = rf"\b{name}\b{_COAUTHORS}(?!(?: et al\.|'s)? \(?\d{{4}}){_REST_OF_CLAUSE}"
    for texts, at in places:
        for pattern, citation in ((credited, year), (named, f"{authors} {year}")):
            if found := re.search(pattern, texts[at]):
                texts[at] = (
                    _bracketed(texts[at][: found.end()], citation) + texts[at][found.end() :]
                )
                return True
    return False


def _bracketed(text: str, citation: str) -> str:
    """It joins brackets that are open, or have just closed."""
    if text.count("(") > text.count(")"):
        return f"{text}; {citation}"
    return f"{text[:-1]}; {citation})" if text.endswith(")") else f"{text} ({citation})"

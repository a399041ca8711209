"""What a column's heading says about people. Light enough for every start of Snakemake."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from twinfer.names import fold
from twinfer.tables.match import find_column

Heading = Literal[
    "record", "subject_id", "subject", "row_id", "sample_id", "name", "any_name", "birth_date",
    "birth", "phone", "address", "remark", "other_name", "other_person", "other_id",
    "any_subject", "coordinate",
]  # fmt: skip

# Patterns match `words_of` a heading, in which a space stands for any separator or none.
_HUMAN = (
    "subject|pat|patient(e|en)?|participante?|person(ne|a)?|individual|volunteer|respondent|donor|"
    "panell?ist|child|infant|student|pupil|proband(en)?|teilnehmer|versuchsperson|vp|pasient|deltaker|"
    "deltagare|sujet|paziente|soggetto|paciente|sujeto|deelnemer|pacjent|pacient|potilas|hasta|"
    "athlete|ppt|"
    "患者|病人|被験者|被检者|受试者|対象者|参加者|症例|환자|대상자|피험자|참가자|"
    "пациента?|больно(го|и)|испытуем\\w+|участника?"
)
_SUBJECT = (
    f"{_HUMAN}|subj|case|animal|mouse|rat|dog|pig|rabbit|monkey|sheep|cow|calf|horse|chick|plant|"
    "tree|ear tag|tier|maus|ratte|souris|rata|raton|мышь|крыса|小鼠|大鼠|动物|動物|個体"
)
_BEFORE_ID = "pt|p|ppt|pers|indiv|resp|study|screening|rand(omi[sz]ation)?|user|member|client"
_ID = "id|identifier|code|no|nr|num|number|nummer|numero|番号|编号|号|번호|номер|код"
_NAME = (
    "names?|nm|initials?|na[vm]n|naam|nom|nome|nombre|initialen|"
    "名前|名|氏名|姓名|이름|성명|명|имя|фио|фамилия"
)
_KIN = (
    "mother|father|parent|guardian|spouse|carer|next of kin|owner|doctor|physician|surgeon|gp|nurse"
)
_OF = "((of|de|del|du|di|do) )?"
_PATTERNS: dict[Heading, str] = {
    "record": (
        r"(.*\b)?(mrn|ssn|nhs (no|number|id)|social security (no|number)|"
        "(medical record|hosp(ital)?|chart|insurance|passport|medicare) (no|number)|national id|"
        "personal (identity )?number|personnummer|fødselsnummer|cpr (nr|nummer)|fallnummer|"
        r"versichertennummer|codice fiscale|снилс|полис)(\b.*)?|nhs|fnr|pnr|dni|nss|ipp|hetu|"
        "pesel|bsn|cpf|curp|nir|nie|urn|passport|rodne cislo|(tc )?kimlik no|aadhaar|"
        ".*(カルテ番号|病历号|病案号|住院号|门诊号|身份证号?码?|등록 번호|차트 번호|병록 번호)"
    ),
    "subject_id": (
        rf"(.*\b)?({_SUBJECT})s? ({_ID})|({_BEFORE_ID}) ({_ID})|u?subjid|seqn|eid|rid|"
        rf"(id|code|no|nr|numero|номер|код) {_OF}({_SUBJECT})"
    ),
    "subject": _SUBJECT,
    # PT is also a clotting time and a preferred term, and fish a food.
    "any_subject": "pt|pp|fish|bird",
    "row_id": f"id|nr|id ({_ID})|identifier|identifiant|record id",
    "sample_id": "(sample|specimen) id",
    # A surgeon's name is private too, but its repeats are not one person's rows.
    "other_name": rf"(.*\b)?({_KIN})( s)? ({_NAME})",
    "name": (
        rf"(.*\b)?({_HUMAN}|first|last|middle|full|given|maiden|fore|sur|nick|pt)"
        rf"( s)? ({_NAME})|(sur|first |last |full )?({_NAME}) {_OF}({_HUMAN})|initials|"
        "(vor|nach|familien)name|(for|etter|efter)na[vm]n|prenom|cognome|apellidos?|[fl] name|"
        "(voor|achter)naam|sobrenome|(imie i )?nazwisko|imie|prijmeni|(etu|suku)nimi|"
        "(ad[iı]? )?soyad[iı]?|ho (va )?ten|(ονοματ)?επωνυμο|прізвище|піб|"
        "氏名|姓名|フリガナ|ふりがな|성명|фио|ф и о|фамилия|отчество"
    ),
    "any_name": (
        "names?|family name|na[vm]n|naam|nama|nimi|nev|jmeno|nom|nome|nombre|"
        "名前|이름|имя|ονομα|الاسم"
    ),
    "other_person": _KIN,
    "birth_date": (
        r"(.*\b)?(dob|d o b|birth (date|day)|date (of )?birth|brthdtc?|geb(urts)? dat(um)?|"
        "fødselsdato|fodelsedatum|(date|fecha|data) (de |di )?(naissance|nacimiento|nascita|"
        r"nascimento)|дата рождения)(\b.*)?|.*(生年月日|出生日期|出生年月日?|생년월일).*"
    ),
    "birth": (
        r".*(birth|born|\bb date|\b(geb|ddn|nac)\b|urodz|narozen|syntym|dogum|"
        "gebur|gebor|født|fodd|naiss|nacim|nasc|生日|생일|рожд).*"
    ),
    "phone": (
        r".*(phone|\b(tel|tlf|fax|mobile?|contact)\b|telefon|電話|电话|手机|전화|연락처|телефон).*"
    ),
    "address": (
        r"(.*\b)?(add?ress?e?( line)?( \d)?|street|strasse|anschrift|indirizzo|direccion|domicilio|"
        "post(al)? code|zip( code)?|plz|postleitzahl|postnummer|code postal|codigo postal|"
        "wohnort|адрес)|"
        ".*(住所|郵便番号|地址|住址|邮编|주소|우편 번호)"
    ),
    "coordinate": (
        r"(.*\b)?(lat|lon|long|lng|latitud[eo]?|longitud[eo]?|(breiten|langen)grad|easting|northing|"
        r"широта|долгота|緯度|経度|纬度|经度|위도|경도)( (dd|deg|degrees))?|(gps|coord\w*) [xy]"
    ),
    "remark": (
        r"(.*\b)?(comments?|notes?|remarks?|free text|bemerkung(en)?|kommentare?|commentaires?|"
        "remarques?|comentarios?|observaciones|примечани[ея]|комментарии)|備考|备注|비고"
    ),
    "other_id": (
        r".*(\b|[^\x00-\x7f])id|id\b\D+|(site|cent(er|re)|hosp(ital)?|clinic|ward|fam(ily)?|"
        "hh?|house(hold)?|sch(ool)?|class|town|dist(rict)?|cluster|group|pair|cage|litter|"
        "plate|batch|trial) (id|nr)"
    ),
}
# Where several columns could say whom a row belongs to, the plainest decide.
ID_RANKS: list[set[Heading]] = [
    {"record", "subject_id", "subject", "any_subject"},
    {"row_id"},
    {"name", "any_name"},
    {"sample_id"},
]


@lru_cache(maxsize=100_000)
def words_of(name: str) -> str:
    """`PatientID`, `patient_id` and `Patiënt-ID` all become `patient id`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name)
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(name)))
    bare = re.sub("#|№|n[°º]", " no ", unicodedata.normalize("NFC", bare))
    return " ".join(re.findall(r"[^\W_]+", bare))


@lru_cache(maxsize=1)
def _matcher() -> re.Pattern[str]:
    groups = (f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items())
    return re.compile("|".join(groups).replace(" ", " ?"))


@lru_cache(maxsize=100_000)
def heading_of(name: str) -> Heading | None:
    """The values must still bear it out: `patient` may hold yes and no."""
    match = _matcher().fullmatch(words_of(re.sub(r"(?<=\w) *[(\[].*", "", name[:80])))
    return match.lastgroup if match else None  # type: ignore[return-value]


def id_columns(names: Sequence[str], declared: str | None) -> list[list[str]]:
    """The columns that may say whom a row belongs to, in ranks with the plainest first."""
    if declared is not None:
        found = None if fold(declared) == "none" else find_column(declared, names)
        return [[found]] if found else []
    headings = {name: heading for name in names if (heading := heading_of(name))}
    return [[name for name in headings if headings[name] in rank] for rank in ID_RANKS]

"""The words by which headings and levels show what a column is for."""

import re
from collections.abc import Callable

from twinfer.tables.headings import words_of


def _among(pattern: str) -> Callable[[str], bool]:
    """A test for any of these as whole words, or anywhere in a script that has no spaces."""
    edge = "[a-zа-яø]"
    compiled = re.compile(f"(?<!{edge})({pattern.replace(' ', ' ?')})(?!{edge})")
    return lambda text: bool(compiled.search(words_of(text)))


def _exactly(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern.replace(" ", " ?"))
    return lambda text: bool(compiled.fullmatch(words_of(text)))


# Levels
is_control = _exactly(
    r"(.*\b)?(placebo|controle?|controllo|ctrl|ctl|vehicle|vehikel|vehicul[eo]|"
    r"sham|untreated|saline|pbs|healthy|dmso|mock|"
    r"wt|wild type|usual care|standard( care)?|tau|kontrolle?|temoin|対照|对照|대조|контроль)"
    r"( group|群|组|군)?|cont|con|obs|observation|no treatment"
)
is_event = _exactly(
    r"(\d )?(1|yes|y|true|dead|died|death|case|positive|pos|present|event|cured|improved|"
    "responder|success|good|admitted|ja|oui|si|да|有|是|예)"
)
is_non_event = _exactly("no|alive|survived|negative|neg|absent|failure|nein|non|нет|無|否")
is_without_event = _exactly("censored|alive|living")
SCALES = [
    "none absent no normal trace slight some mild moderate marked severe verysevere extreme",
    "verylow low lo medium med mid middle intermediate moderate high hi veryhigh",
    "verypoor verybad poor bad fair average good verygood excellent",
    "muchworse worse same unchanged nochange better improved muchbetter",
    "never rarely seldom occasionally sometimes often usually veryoften always",
    "stronglydisagree disagree somewhatdisagree neutral neitheragreenordisagree somewhatagree "
    "agree stronglyagree",
    "verydissatisfied dissatisfied neutral satisfied verysatisfied",
    "small medium large",
    "never former ex past current",
    "i ii iii iv v",
    "baseline before pre during after post followup",
]

# Headings
is_treatment = _exactly(
    r"((study|trial|treatment|randomi[sz]ed|assigned) )?(treat(ment|ed)?|tr?ta?|trt\d+p|rx|tx|"
    "arm|allocation|randomi[sz]ation|intervention|therapy|behandlung|behandling|traitement|"
    "tratamiento)( group)?"
)
is_group = _exactly(
    r"((?!age)\w+\b )?(treat(ment)?|trt|group|grp|drug|condition|cond|diet|feed|genotype|strain|"
    "dose|exposure|exposed|method|gruppe|groupe|grupo|группа|群|组别|分组|군)( (name|type))?"
)
is_arm = _exactly(
    r"[a-h]|(gr(ou)?p|grupp?[eo]|groupe|arm|diet|drug|dose|strain|treat(ment)?|trt|condition|"
    r"compound) (\d+|[a-z]|\b\w+)|.*(treated|treatment|knockout|mutant|active|experimental)|"
    r"(.*\b)?ko|drug|patients|cases|\d[\d ]*([mnuμ]?[gm]|mg kg)|(fe)?males?|(wo)?men|young|old"
)
is_code = _among("code|site|cent(re|er)|batch|plate|block|group|arm|trt|treatment|rx|race|region")
is_cluster = _exactly(
    r"(inst(itution)?|hospital|clinic|ward|herd|litter|brood|cage|plot|pair|(\w+ )?stratum|"
    "match(ed)?( set)?)( (no|num|number))?"
)
is_outcome = _among(
    "outcome|response|responder|resp|result|endpoint|change|delta|diff(erence)?|gain|loss|"
    "improve(d|ment)|yield|y|post|after|final"
)
is_measure = _among("score|value|level|conc(entration)?|activity|expression|signal|pain")
is_graded = _among("grade|stage|severity|rating|likert|satisfaction|mrs|rankin|nyha|ecog")
is_incident = _among(
    "status|event|death|dead|died|surviv(e|ed|al)|mortality|relapse|recurrence|cured?|success|"
    "case|disease|diagnosis|ill|infect(ed|ion)|complications?|side effect|adverse|remission|"
    "infarction|cancer|sepsis|truth|gold|biopsy|histology"
)
is_background = _among(
    "age|yrs|alter|sex|gender|male|female|race|height|year|yr|month|day|week|date|time|visit|"
    "period|dose|baseline|base|pre|before|site|cent(re|er)|block|batch|rep(licate)?|row|"
    "col(umn)?|order|lat(itude)?|long?(itude)?|progress|duration|weights|study|"
    "residuals?|fitted|年齢|年龄|나이"
)
is_body_measure = _among("age|height|weight|bmi|length|width|mass|[sd]bp|pulse")
is_visit = _exactly(
    r"(.*\b)?(visit|time( point)?|day|week|month|year|hour|min(ute)?|period|session|occasion|wave|"
    r"phase|trial|event name|age)s?( (no|num|number))?"
)
is_follow_up = _among(
    "[a-z]{0,4}time|days|months|weeks|years|follow up|fu|surv(ival)?|"
    "os|[pdre]fs|tt[efpr]|t2|stop|duration"
)
is_censoring = _among(
    "[a-z]{0,2}stat(us)?|cens(or|ored|oring)?|event|delta|death|dead|died|relapse|fail(ed)?|d3"
)
is_censored = _among("cens(or|ored|oring)?|cnsr|alive")
marks_the_censored = _among("censored|cnsr|alive")
is_time_at_risk = _among("(person|patient|p) (years|months|days|time)|exposure|at risk|population")
is_tally = _among(
    "counts?|number|num|n|no of|seizures?|episodes|events|attacks|visits|falls|admissions|"
    "exacerbations|lesions|colonies|breaks|deaths|cases|children|kids"
)
is_frequency = _exactly("freq|frequency|fr|haufigkeit|度数|频数|빈도|частота")
is_count = _exactly(
    "n|counts?|number|num|(n|no|number|count) (of )?(patients|people|subjects|persons|cases)|"
    "patients|people|subjects|persons|participants|"
    "anzahl|antall?|effectif|人数|件数|例数|인원"
)
is_summary = _exactly(r"n|total|trials|n controls|(.*\b)?(sd|se|sem|std dev)|(sd|sem)\b\D*")
is_analyte = _among(
    "[mnpuμ]?(mol|g|iu|u) [dm]?l|al[btp]|ast|ggt|crp|tsh|hb|hgb|[hl]dl|albumin|bilirubin|calcium|"
    "cholesterol|cortisol|crea(tinine)?|ferritin|glucose|ha?emoglobin|potassium|sodium|urea"
)
is_baseline = _among("l?base(line)?|bl|pre|before|initial")
is_adjusted_for = _exactly(r"age(\b.*|yrs|years)?|alter|年齢|年龄|나이|block|batch|sex|gender")
is_calendar = _exactly("day|month|year|date|order|row|index")
is_inborn = _exactly("sex|gender|genotype|strain|species|breed")
is_sex = _exactly("sex|gender|geschlecht|kjønn|sexe|sexo|пол|性別|性别|성별")
is_block = _exactly("block|batch|plate|run|experiment")
is_reference = _among("ref(erence)?|gold|standard|old|current|existing|comparative|lab|manual")
is_method = _among(
    "ref(erence)?|gold|standard|old|current|existing|comparative|lab|manual|new|candidate|test|"
    "method|analy[sz]er|assay|instrument|device|meter|kit|lot|poct?|serum|plasma|venous|capillary|"
    "arterial|rater|reader|observer"
)
is_moment = _among(
    "base(line)?|pre|post|before|after|initial|final|follow up|visit|week|month|day|year"
)
is_dose = _among("doses?|conc(entration)?")
is_replicate = _exactly("(day|run|rep(licate)?|cup|well)( (no|num|number))?")
is_numbered_replicate = _exactly(r"(rep(licate)?|well) \d+")
is_material = _among("level|control|qc|sample|pool|material")
# A heading that starts with one of these needs no capital in a sentence, as `Apgar score` does.
starts_plainly = _exactly(
    r"(age|sex|gender|race|ethnicity|weight|height|body|birth|gestational|maternal|smoking|alcohol|"
    "group|arm|treatment|dose|site|cent(re|er)|visit|baseline|pre(vious|operative)?|prior|history|"
    "post(operative)?|outcome|status|response|death|mortality|relapse|recurrence|readmission|"
    "complications?|infection|bleeding|nausea|vomiting|fever|cough|sore|pain|throat|chest|heart|"
    "blood|systolic|diastolic|pulse|temperature|diabetes|hypertension|stroke|diagnosis|disease|"
    "tumou?r|stage|grade|severity|symptoms?|score|surgery|operation|episode|length|duration|time|"
    "total|number|change|serum|plasma|ha?emoglobin|creatinine|glucose|cholesterol|albumin|"
    r"bilirubin|sodium|potassium|platelets?|education|income)\b.*"
)
is_diagnosis = _among(
    "diagnosis|disease|truth|gold|reference|biopsy|histology|culture|case|infarction|cancer|sepsis"
)

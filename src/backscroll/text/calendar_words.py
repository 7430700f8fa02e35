"""The words for months, days and counts, as `folding.fold` spells them."""


def _numbered(names: str, first: int) -> dict[str, int]:
    groups = enumerate(names.split(";"), first)
    return {name: number for number, group in groups for name in group.split()}


MONTHS = _numbered(
    """
    january jan enero janvier januar gennaio janeiro январь января январе;
    february feb febrero fevrier februar febbraio fevereiro февраль февраля феврале;
    march mar marzo mars marz marco март марта марте;
    april apr abril avril aprile апрель апреля апреле;
    may mayo mai maggio maio май мая мае;
    june jun junio juin juni giugno junho июнь июня июне;
    july jul julio juillet juli luglio julho июль июля июле;
    august aug agosto aout август августа августе;
    september sep sept septiembre septembre settembre setembro сентябрь сентября сентябре;
    october oct octubre octobre oktober ottobre outubro октябрь октября октябре;
    november nov noviembre novembre novembro ноябрь ноября ноябре;
    december dec diciembre decembre dezember dicembre dezembro декабрь декабря декабре
    """,
    first=1,
)
WEEKDAYS = _numbered("monday; tuesday; wednesday; thursday; friday; saturday; sunday", first=0)
COUNTS = _numbered(
    "a an one; two couple; three few; four several; five; six; seven; eight; nine; ten; eleven; "
    "twelve",
    first=1,
)
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # northern
MONTH_PARTS = {  # first and last day
    **dict.fromkeys(("early", "beginning", "start"), (1, 10)),
    **dict.fromkeys(("mid", "middle"), (10, 20)),
    **dict.fromkeys(("late", "end"), (20, 31)),
    "first week": (1, 7),
    "second week": (8, 14),
    "third week": (15, 21),
    "last week": (22, 31),
    "first half": (1, 15),
    "second half": (16, 31),
}

# A phrase, and the unit that it names with how many of those ago.
RELATIVE = {
    "day before yesterday|anteayer|avant-hier|vorgestern|позавчера|前天|一昨日": ("day", 2),
    "yesterday|last night|ayer|gestern|ieri|ontem|вчера|昨天|昨日|어제|امس": ("day", 1),
    "today|tonight|this (?:morning|afternoon|evening)|hoy|aujourd'hui|heute|oggi|hoje|сегодня"
    "|今天|今日|오늘": ("day", 0),
    "week before last": ("week", 2),
    "semana pas+ada|semaine derniere|letzten? woche|settimana scorsa|scorsa settimana"
    "|прошлой неделе|上周|上週|上个星期|先週|지난 ?주": ("week", 1),
    "mes pas+ado|mois dernier|letzten monat|mese scorso|прошлом месяце|上个月|先月|지난 ?달": (
        "month",
        1,
    ),
    "ano pas+ado|annee derniere|letztes jahr|anno scorso|прошлом году|去年|昨年|작년": ("year", 1),
}

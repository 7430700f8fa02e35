"""Which column of a table holds which field of a message."""

import re
from collections.abc import Mapping, Sequence

# For each field, the headings that mean it, best first.
HEADINGS = {
    "text": "text content body message messagetext messagebody contents msg",
    "sender": "sender senderid userid authorid fromid from author user username speaker "
    "sendername authorname name",
    "name": "name displayname sendername authorname fromname username author from user sender",
    "conversation": "conversation conversationid chatid channelid roomid sessionid chat channel "
    "room session",
    "id": "id messageid msgid uuid",
    "sent_at": "sentat timestamp createdat datetime sent created createdon sentdate datesent "
    "senttime sendtime createtime insertedat postedat timestamputc date time ts when",
    "edited_at": "editedat",
    "role": "role",
    "reply_to": "replyto replytoid replytomessageid inreplyto parentid",
    "thread": "thread threadid",
    "mentions": "mentions",
    "metadata": "metadata",
}


def match_columns(headings: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Each field's heading. Letter case, spaces and punctuation do not count."""
    free = {_plain(heading): heading for heading in reversed(headings)}
    columns = {
        field: wanted if wanted in headings else free[_plain(wanted)]
        for field, wanted in chosen.items()
        if _plain(wanted) in free
    }
    free = {plain: heading for plain, heading in free.items() if heading not in columns.values()}
    for field, names in HEADINGS.items():
        if field not in chosen and (name := next((n for n in names.split() if n in free), None)):
            columns[field] = field if field in free.values() else free[name]
            del free[name]
    if _plain(columns.get("sent_at", "")) == "date" and "time" in free:
        columns["time_of_day"] = free["time"]
    return columns


def missing_column(headings: Sequence[str], chosen: Mapping[str, str]) -> str | None:
    """Why these headings will not do, if they will not."""
    columns = match_columns(headings, chosen)
    listed = ", ".join(repr(heading[:40]) for heading in headings[:30])
    if absent := [column for field, column in chosen.items() if field not in columns]:
        return f"There is no column {absent[0]!r} among {listed}: correct --map."
    if "text" not in columns:
        return f"No column among {listed} holds the text: name it with --map text=COLUMN."
    if "sender" not in columns and "role" not in columns:
        return f"No column among {listed} holds the sender: name it with --map sender=COLUMN."
    return None


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())

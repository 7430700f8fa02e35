from datetime import timedelta

from backscroll.messages import utc_now

PEOPLE = ("ana", "bo", "cy", "di")


def chat(memory, *lines, conversation="team", **fields):
    """Add lines such as "ana: hello" to a group of four."""
    if not memory.access.shelf(conversation):
        for person in PEOPLE:
            memory.join(conversation, user=person)
    now, messages = utc_now(), []
    for left, line in zip(range(len(lines) - 1, -1, -1), lines, strict=True):
        sender, _, text = line.partition(": ")
        given = {"sent_at": now - timedelta(microseconds=left)} | fields
        messages.append(memory.add(text, conversation=conversation, sender=sender, **given))
    return messages

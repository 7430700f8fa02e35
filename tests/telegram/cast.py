from tests.stand_ins.telegram import person

ANA, BO, CY = person(11, "Ana"), person(12, "Bo"), person(13, "Cyrus")
GROUP, SUPERGROUP = -500, -1000000000900
HERE = f"telegram:{GROUP}"


def texts(memory, conversation=HERE, role="user"):
    return [m.text for m in memory.history(conversation, limit=None) if m.role == role]


def chatter(telegram, chat, count, people=(ANA, BO, CY)):
    topics = ("lunch", "the printer", "parking", "the weather", "football")
    for n in range(count):
        telegram.say(chat, people[n % len(people)], f"Some thoughts on {topics[n % 5]}, part {n}")

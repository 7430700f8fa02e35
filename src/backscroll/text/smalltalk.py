"""Messages that need no memory: greetings, thanks, laughter, agreement."""

import re

from backscroll.text.folding import fold

_LONGEST = 120

# A closed list: whatever holds any other word, in any language, is not small talk.
_PHRASES = """
    hi|hello|hey|heya|hiya|howdy|yo|sup|greetings|welcome|bye|goodbye|cya|ttyl|brb|gm|gn|later
    (?:good )?(?:morning|afternoon|evening|night)|goodnight|good day|take care|sleep well
    (?:see|talk to|catch) (?:you|ya|u)(?: soon| tomorrow| around)?|talk soon|(?:for|bye) now
    have a (?:good|nice|great|lovely) (?:one|day|night|evening|weekend)|(?:you|u) too|and you
    (?:nice|good|great|glad|pleased) to (?:meet|see|hear from) you|long time no see
    how (?:are|r) (?:you|u|things)(?: doing)?(?: today)?|how(?:s| is) (?:it going|life|everything)
    how have you been|hows your day(?: going)?|what(?:s| is) up|wassup|how do you do
    (?:im|i am) (?:doing )?(?:good|fine|well|ok|okay|great)|not bad|all good
    (?:many )?thanks|thank (?:you|u)|thankyou|thx|ty|tysm|cheers|(?:so|very) much|a (?:lot|bunch)
    (?:i )?(?:really )?appreciate (?:it|that)|much appreciated|again|anyway|please|sorry|my bad
    for (?:(?:the|your|all the|all your) (?:help|info|time)|that|this|everything|helping)
    youre welcome|you are welcome|no (?:problem|worries)|np|never ?mind|nvm|any ?time
    ok|okay|okey|k|kk|yes|yeah|yea|yep|yup|no|nope|nah|sure|right|alright|all right|of course
    (?:(?:thats|that is|that was|sounds|looks|very|so|really) )?(?:good|great|cool|nice|fine|\
awesome|perfect|amazing|excellent|wonderful|helpful|funny|interesting|lovely|brilliant|true)
    (?:i )?(?:got it|see|agree|understand)|gotcha|understood|agreed|noted|will do|exactly|indeed
    (?:that )?(?:makes sense|helps)|fair enough|me too|same here|good (?:to know|luck|job)|congrats
    wow|oh|ah|aw+|hm|hmm|um|oops|yay|omg|lol|lmao|rofl|xd|a?(?:ha|he|ja){2,}h?|ha|well|then|and
    there|all|everyone|everybody|guys|folks|team|friend|mate|man|buddy|bot
    hola|gracias|muchas gracias|adios|buenos dias|buenas(?: tardes| noches)?|de nada|que tal
    bonjour|bonsoir|salut|merci(?: beaucoup)?|au revoir|daccord|ca va|oui
    hallo|danke(?: schon)?|vielen dank|guten (?:morgen|tag|abend)|gute nacht|tschuss
    ciao|grazie(?: mille)?|buongiorno|ola|obrigad[oa]|bom dia|boa (?:tarde|noite)|tchau
    привет|спасибо|здравствуйте|пока|хорошо|ок|مرحبا|شكرا|नमस्ते|धन्यवाद
    你好|您好|谢谢|謝謝|再见|好的|哈哈+|こんにちは|ありがとう(?:ございます)?|안녕하세요|감사합니다
"""
_PHRASE = "|".join(line.strip() for line in _PHRASES.strip().splitlines())
_SMALL_TALK = re.compile(rf"(?:(?:{_PHRASE}) )*")
_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~¡¿…—،؟।\u2600-\u27bf、。\U0001f000-\U0001faff]+")
_STRETCHED = re.compile(r"([a-z])\1{2,}")


def is_small_talk(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    words = "".join(f"{word} " for word in _SEPARATORS.split(fold(text).replace("'", "")) if word)
    spellings = {_STRETCHED.sub(r"\1", words), _STRETCHED.sub(r"\1\1", words)}  # heyyy, coool
    return any(_SMALL_TALK.fullmatch(spelling) for spelling in spellings)

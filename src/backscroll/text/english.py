"""What the rules know of English: its function words and its irregular forms."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# "May", "Will" and "US" are left out, since they are also a month, a name and a country.
STOP_WORDS = word_set("""
    a about above after again against all also am an and any are as at be because been before
    being below between both but by can cannot could did do does doing done down during each few
    for from further had has have having he her here hers herself him himself his how i if in into
    is it its itself just me might more most must my myself no nor not of off on once only or other
    our ours ourselves out over own same shall she should so some such than that the their theirs
    them themselves then there these they this those through to too under until up very was we were
    what when where which while who whom whose why with would you your yours yourself yourselves
    ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't shouldn't
    wasn't weren't won't wouldn't let's im ive dont didnt doesnt isnt thats whats youre
""")

# Forms that no suffix rule reaches. Those with a second meaning (left, rose, saw) still count:
# in chat they are nearly always the verb.
_FORMS = """
    become:became begin:began,begun bite:bitten blow:blew,blown break:broke,broken bring:brought
    build:built burn:burnt buy:bought catch:caught choose:chose,chosen come:came deal:dealt dig:dug
    draw:drew,drawn dream:dreamt drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen
    feed:fed feel:felt fight:fought find:found fly:flew,flown forget:forgot,forgotten
    forgive:forgave,forgiven freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
    grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known
    lead:led learn:learnt leave:left lend:lent lose:lost make:made mean:meant meet:met pay:paid
    ride:rode,ridden ring:rang run:ran say:said see:saw,seen seek:sought sell:sold send:sent
    shake:shook,shaken shoot:shot show:shown sing:sang,sung sink:sank,sunk sit:sat sleep:slept
    speak:spoke,spoken spend:spent stand:stood steal:stole,stolen stick:stuck strike:struck
    swim:swam,swum take:took,taken teach:taught tear:tore,torn tell:told think:thought
    throw:threw,thrown understand:understood wake:woke,woken wear:wore,worn win:won
    withdraw:withdrew,withdrawn write:wrote,written
    child:children foot:feet goose:geese half:halves knife:knives man:men mouse:mice shelf:shelves
    tooth:teeth wife:wives wolf:wolves woman:women bus:buses
"""
BASE_FORMS = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _FORMS.split())
    for form in forms.split(",")
}

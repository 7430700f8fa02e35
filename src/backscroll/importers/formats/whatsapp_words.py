"""Tells what a person wrote from what WhatsApp wrote in their name."""

import re
from typing import NamedTuple

from backscroll.importers.items import DELETED, SERVICE, WORDLESS, Skip

MARKS = ("\u200e", "\u200f")  # iOS puts one before its own words, in every language

_UNMARKED = str.maketrans("", "", "\ufeff\u200e\u200f\u2068\u2069")
_MARK = re.compile("[\u200e\u200f]")

# Android marks nothing, so its phrases have to be known.
_DELETED = re.compile(
    r"(this message was deleted|you deleted this message|diese nachricht wurde gelöscht"
    r"|du hast diese nachricht gelöscht|se eliminó este mensaje|eliminaste este mensaje"
    r"|este mensaje fue eliminado|ce message a été supprimé|vous avez supprimé ce message"
    r"|mensagem apagada|es[st]a mensagem foi apagada|você apagou es[st]a mensagem"
    r"|questo messaggio è stato eliminato|hai eliminato questo messaggio"
    r"|dit bericht is verwijderd|(je hebt|u hebt) dit bericht verwijderd"
    r"|данное сообщение удалено|вы удалили данное сообщение|bu mesaj silindi|bu mesajı sildiniz"
    r"|pesan ini (telah )?dihapus|anda (telah )?menghapus pesan ini|ta wiadomość została usunięta"
    r"|تم حذف هذه الرسالة|(لقد|أنت) حذفت هذه الرسالة|הודעה זו נמחקה|यह मैसेज डिलीट कर दिया गया है"
    r"|このメッセージは削除されました|このメッセージを削除しました|삭제된 메시지입니다"
    r"|此[消訊讯][息]已[删刪]除)[.。]?",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"missed (group )?(voice|video) call|verpasster (sprach|video)anruf|(video)?llamada perdida"
    r"|llamada de voz perdida|appel (vocal|vidéo) manqué|chamada de (voz|vídeo) perdida"
    r"|(video)?chiamata (vocale )?persa|пропущенный (аудио|видео)звонок"
    r"|live location shared|live-standort wird geteilt\.?|waiting for this message.{0,40}"
    r"|messages and calls are end-to-end encrypted\..*"
    r"|.{1,200} will disappear from this chat .{1,100} tap to change\.",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"null|(image|video|audio|sticker|gif|document) omitted|(bild|video|audio) weggelassen"
    r"|<[^<>\d]{0,30}(m[eéií]d[iy]|omit|omis|tiện|[^\x00-\u024f\W])[^<>\d]{0,30}>"
    r"|<[^<>:]{1,30}: ?[^<>:]+\.\w{2,5}>"
    r"|([A-Z]{3}-\d{8}-WA\d+\S*|.+\.vcf) \([^()]{3,30}\)"
    r"|.+\.\w{2,5} \((file attached|datei angehängt|archivo adjunto|fichier joint|file allegato"
    r"|arquivo anexado|ficheiro anexado|bestand bijgevoegd|файл добавлен|dosya ekli"
    r"|file terlampir|الملف مرفق)\)",
    re.IGNORECASE,
)
_EDITED = re.compile(
    r"\s(?:[\u200e\u200f]<[^<>:]{4,60}>|<[^<>:]{0,40}(?:edit|bearbeitet|modifi|bewerkt|измен"
    r"|düzenlen|edytow|تعديل|編集|编辑|編輯|수정|נערכה)[^<>:]{0,40}>)$"
)
_FILE_NAME = re.compile(r".+\.\w{2,5}(?: •)?")
_LOCATION = re.compile(r"[^:]{1,30}: https://\S+")


class Words(NamedTuple):
    text: str
    is_edited: bool


def spoken_words(body: str, *, trust_marks: bool, has_attachment: bool) -> Words | Skip:
    body = body.strip()
    if edited := _EDITED.search(body[-100:]):
        body = body.removesuffix(edited[0])
    first, _, rest = body.partition("\n")
    plain = first.translate(_UNMARKED).strip()
    if not rest and _DELETED.fullmatch(plain):
        return DELETED
    if not rest and _NOTICE.fullmatch(plain):
        return SERVICE
    if len(plain) < 300 and _PLACEHOLDER.fullmatch(plain):
        body = rest
    elif trust_marks and has_attachment:
        body = _caption(body)
    elif trust_marks and body.startswith(MARKS) and not (rest or _LOCATION.fullmatch(plain)):
        return SERVICE
    text = body.translate(_UNMARKED).strip()
    return Words(text, bool(edited)) if text else WORDLESS


def _caption(body: str) -> str:
    """iOS writes the caption or a document's name, then its own marked words to the line's end."""
    before, *marked = _MARK.split(body, maxsplit=1)
    after = marked[0].partition("\n")[2] if marked else ""
    is_name = len(before) < 300 and _FILE_NAME.fullmatch(before.strip())
    return f"{'' if is_name else before.strip()}\n{after}"

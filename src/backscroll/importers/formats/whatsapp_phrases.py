"""What WhatsApp writes in its own voice, which Android does not mark in any way."""

import re


def _any_of(patterns: str) -> re.Pattern[str]:
    """Alternatives, a language or two a line."""
    return re.compile("|".join(map(str.strip, patterns.strip().splitlines())), re.IGNORECASE)


DELETION = _any_of(r"""
    this message was deleted( by .{1,60})?|you deleted this message( as admin)?
    diese nachricht wurde gelöscht|du hast diese nachricht gelöscht
    (se eliminó|eliminaste) este mensaje|este mensaje fue eliminado
    ce message a été supprimé|vous avez supprimé ce message
    mensagem apagada|es[st]a mensagem foi (apagada|eliminada)|(você )?apagou es[st]a mensagem
    questo messaggio è stato eliminato|hai eliminato questo messaggio
    dit bericht is verwijderd|(je|u) (hebt|heeft) dit bericht verwijderd
    aquest missatge s.ha (suprimit|eliminat)|(has|heu) (suprimit|eliminat) aquest missatge
    acest mesaj a fost șters|aț?i șters acest mesaj
    (det här meddelandet|detta meddelande) (togs bort|raderades|har raderats)
    du (raderade|tog bort) (det här meddelandet|detta meddelande)
    denne (meldingen|besked|meddelelse) (ble|blev|er|er blevet) slettet
    du (har )?slette(t|de) denne (meldingen|besked|meddelelse)
    tämä viesti (poistettiin|on poistettu)|poistit tämän viestin
    ezt az üzenetet törölték|törölted ezt az üzenetet
    (ta )?wiadomość została usunięta|usun\S+ tę wiadomość
    tato zpráva byla (odstraněna|smazána)|tuto zprávu jste (odstranil|smazal)\S*
    (данное|это) сообщение (было )?удалено|вы удалили (данное|это) сообщение
    це повідомлення (було )?видалено|ви видалили це повідомлення
    αυτό το μήνυμα διαγράφηκε|διαγράψατε αυτό το μήνυμα
    bu mesaj silindi|bu mesajı sildiniz
    (pesan|mesej) ini (telah )?di(hapus|padam)|anda (telah )?(menghapus pesan|memadam mesej) ini
    tin nhắn này đã bị x(óa|oá)|bạn đã x(óa|oá) tin nhắn này
    ข้อความนี้ถูกลบ(แล้ว)?|คุณลบข้อความนี้(แล้ว)?
    تم حذف هذه الرسالة|(لقد|أنت) حذفت هذه الرسالة
    این پیام حذف شد(ه است)?|(شما )?این پیام را حذف کردید
    (הודעה זו|ההודעה הזו) נמחקה|מחקת (הודעה זו|את ההודעה הזו)
    (यह|इस|आपने यह|आपने इस) (मैसेज|संदेश) (को )?(डिलीट|हटा|मिटा)( कर| दिया| किया| गया| है)+
    このメッセージ(は削除されました|を削除しました)
    삭제된 메시지입니다|(이 )?메시지([는가] 삭제되었습니다|를 삭제했습니다)
    (此|这条)[消訊讯信]息已被?[删刪]除|[你您]已?[删刪]除了?(此|这条)[消訊讯信]息
""")

NOTICE = _any_of(r"""
    missed (group )?(voice|video) call|live location shared|waiting for this message.{0,40}
    messages and calls are end-to-end encrypted\..*
    .{1,200} will disappear from this chat .{1,100} tap to change
    verpasster (sprach|video)anruf|live-standort wird geteilt|warte auf diese nachricht.{0,40}
    (video)?llamada (de voz )?perdida|ubicación en tiempo real compartida
    esperando (este|el) mensaje.{0,40}|aguardando (esta )?mensagem.{0,40}
    (chamada|ligação) de (voz|vídeo) (perdida|não atendida)
    localização em tempo real (com)?partilhada
    appel (vocal|vidéo) manqué|(localisation|position) en direct partagée
    (video)?chiamata (vocale )?persa|posizione (in tempo reale|attuale) condivisa
    gemiste (spraak|video)-?oproep|live locatie gedeeld
    vastaamaton (ääni|video)puhelu|missat (röst|video)samtal
    nieodebrane połączenie (głosowe|wideo)|zmeškaný (hlasový |video)hovor
    пропущенный (аудио|видео)звонок|пропущений (аудіо|відео)дзвінок
    cevapsız (sesli|görüntülü) arama|panggilan (suara|video) (tak|tidak) terjawab
    مكالمة (صوتية|فيديو) فائتة|تماس (صوتی|تصویری) (بی.پاسخ|از دست رفته)
    שיחה קולית שלא נענתה|שיחת וידאו שלא נענתה|मिस्ड (वॉइस|वीडियो) कॉल
    부재중 (음성|영상) ?통화|未接(语音|視訊|語音|视频)(通话|通話|来电|來電)
""")

# In angle brackets: the word for media or for left out, or any word beyond the Latin script.
OMISSION = _any_of(r"m[eéèií]d[iyj]|omit|omis|omes|revelado|tiện|[^\x00-\u024f\W]")

# In parentheses, after the name of a file.
ATTACHMENT = _any_of(r"""
    file attached|datei angehängt|archivo adjunto|fichier joint|file allegato|fitxer adjunt
    (arquivo|ficheiro) anexado|bestand bijgevoegd|fișier atașat|fájl csatolva
    (bifogad|vedlagt|vedhæftet) fil|fil (bifogad|vedlagt|vedhæftet)|tiedosto liitetty|liitetiedosto
    załączony plik|plik załączony|soubor byl přiložen|файл (добавлен|додано)|συνημμένο αρχείο
    dosya ekli|file terlampir|fail dilampirkan|tệp đính kèm|แนบไฟล์|الملف مرفق|فایل پیوست.{0,8}
    קובץ מצורף|फ़ाइल अटैच.{0,12}|파일 첨부됨?|文件附件|附件檔案|已?附加(文件|檔案)|添付ファイル
""")

# In angle brackets, after the words.
EDIT = _any_of(r"""
    edit|bearbeitet|modifi|bewerkt|rediger|muokat|módosít|szerkeszt|edytow|uprav|düzenlen
    измен|редаг|змінен|επεξεργ|chỉnh sửa|แก้ไข|تعديل|ویرایش|נערכה|एडिट|संपादित|बदलाव
    編集|编辑|編輯|수정|편집
""")

# The one group that matches holds the name.
DEPARTURE = _any_of(r"""
    (.+) left|.+ removed (.+)|(.+) hat die Gruppe verlassen|.+ has?t (.+) entfernt
    (.+) salió(?: del grupo)?|.*elimin(?:ó|aste) a (.+)|(.+) saiu(?: do grupo)?|.*removeu (.+)
    (.+) (?:est parti\S*|a quitté le groupe)|.+ retiré (.+)
    (.+) (?:ha abbandonato|è uscit).*|.+ rimosso (.+)
    (.+) heeft de groep verlaten|.+ (?:heeft|hebt) (.+) verwijderd
    (.+) (?:lämnade|poistui|opuścił|вышел|вышла|покинул|עזב|יצא).*
    .+ (?:poisti|usunął|удалил)\S* (.+)
    (.+?)(?: gruptan)? ayrıldı|(.+) keluar|غادر (.+)|(.+?) ?님이 나갔습니다|(.+?) ?已?退出.{0,3}
""")

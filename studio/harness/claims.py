"""Notices a reply which says that the game has been changed, or is about to be.

Only the commonest wordings in ten languages are known. Whether it is true is for the loop to say.
"""

import re

_MADE = (
    "built|made|created|added|updated|changed|fixed|implemented|written|wrote|removed|replaced"
    "|increased|decreased|reduced|adjusted|modified|finished|completed|set up|improved|given"
)
_MAKE = "build|create|add|update|change|fix|implement|write|start|make"
_CLAIMS = (
    rf"\b(?:I|we)(?:['’]ve| have)?(?: (?:now|just|also|successfully))?"
    rf" (?:{_MADE})\b(?! no(?:thing)?\b)",
    rf"\b(?:has|have) (?:now )?been (?:successfully )?(?:{_MADE})\b",
    r"\b(?:your|the) (?:[\w-]+ ){0,3}game is (?:now )?(?:ready|complete|done|finished|built)\b",
    r"\bhere(?:['’]s| is) your (?:[\w-]+ ){0,3}game\b",
    r"\bhe (?:creado|hecho|añadido|agregado|cambiado|arreglado|construido)\b",
    r"\bjuego (?:ya )?está listo",
    r"\b(?:criei|adicionei|corrigi|mudei|construí)\b|jogo (?:já )?está pronto",
    r"\bj['’]ai (?:créé|ajouté|modifié|corrigé|construit|changé)|\bjeu est prêt",
    r"\bich habe [^.!?\n]{0,80}(?:erstellt|gebaut|hinzugefügt|geändert|behoben)|spiel ist fertig",
    r"\bho (?:creato|aggiunto|modificato|corretto|costruito)\b|gioco è pronto",
    r"\bя (?:создал|сделал|добавил|изменил|исправил)|игра готова",
    r"已经?(?:为[你您])?(?:创建|完成|添加|修改|修复|做好)",
    r"(?:作成|追加|変更|修正|完成|実装)しました|作りました",
    r"만들었|(?:추가|수정|변경|완성)했",
)
_CLAIM = re.compile("|".join(_CLAIMS), re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|nothing|never|if|once|when|não|nicht|nichts|non)\b", re.I)
# As a reply's last sentence, with no "if" to make it an offer.
_PROMISE = re.compile(
    rf"(?:^|[.!] )(?:now,? )?(?:let me|I(?:['’]ll| will|['’]m going to)) (?:now )?(?:{_MAKE})\b"
    r"(?![^.!?\n]*\b(?:if|once|when|after)\b)[^.!?\n]*[.!:…]*\Z",
    re.IGNORECASE | re.MULTILINE,
)
_TAIL = 400  # Characters, enough for a last sentence.


def claims_work(reply: str) -> bool:
    for claim in _CLAIM.finditer(reply):
        before = re.split(r"[.!?,\n]", reply[max(0, claim.start() - 30) : claim.start()])[-1]
        if not _DENIAL.search(before + " " + claim[0]):
            return True
    return bool(_PROMISE.search(reply.strip()[-_TAIL:]))

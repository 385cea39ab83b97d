"""Words that cannot say what is wanted: assent, thanks, "go on", "try again", and the grammar around them."""

from ingest.lazy import lazy

# All in lower case and without apostrophes, as `prompts.plain` writes them.
_BY_LANGUAGE = {
    "English": """
        yes yeah yep yup no nope not ok okay sure fine good great perfect nice cool awesome excellent right
        correct exactly agreed agree approve approved confirm confirmed lgtm alright absolutely definitely
        pls thanks thank thx much very lot sorry hi hello hey bye goodbye hmm oh ah wait stop
        continue continuing proceed resume carry keep going go ahead next step steps try trying retry
        again redo repeat more once time still same error errors issue issues problem problems broken wrong
        failing fails failed work works working worked fix fixed finish finished done left off rest remaining
        isnt cant doing dont doesnt didnt make makes sense sound sounds look looks seems lets
        implement apply plan change changes option first second third last previous one both all everything
        anything nothing else thing things way as suggested proposed recommended said think
        help best just now then so also too well really already yet here where
        see appreciate stopped interrupted paused task job idea true false incorrect indeed certainly
        happening persists attempt another different approach above earlier before complete completed""",
    "English grammar": """
        a an the it its that thats this these those them they and
        or but if with for to of in on at from up about
        is are was were be been am do does did can could would will should have has had get getting got there
        i im ill ive id you your youre me my we us our what whats how please tell know need want like let some
        any""",
    "Spanish": """
        sí si vale bueno bien claro perfecto gracias muchas por favor continúa continua continuar sigue
        adelante hazlo haz inténtalo intenta intentar otra vez de nuevo el la lo los las eso esto con que
        acuerdo funciona funcionar sin siguiente paso todo está arréglalo""",
    "Portuguese": """
        sim não obrigado obrigada pode prosseguir prossiga seguir siga em frente tente novamente novo faça
        isso tudo certo ótimo ainda""",
    "French": """
        oui non merci beaucoup daccord parfait vas allez fais faites le les ça cela encore réessaie réessaye
        essaie continuez sil te vous plaît plait cest bon très ne pas marche toujours nouveau une fois""",
    "German": """
        ja nein bitte danke vielen dank gut sehr genau passt weiter weitermachen mach mache machen fahre fort
        versuch versuche es das noch nochmal einmal mal erneut nicht geht funktioniert immer alles klar los
        sieht aus und ist""",
    "Italian": """
        sì grazie mille va bene vai avanti pure procedi fallo riprova prova ancora per favore di nuovo""",
    "Dutch": "nee graag bedankt ga door verder doe maar het dat probeer opnieuw nog eens goed alsjeblieft",
    "Nordic": "takk tack tak fortsett fortsätt fortsæt gjør gör gør det prøv försök igjen igen kör på bra",
    "Polish": "nie dobrze dzięki dziękuję proszę kontynuuj dalej zrób spróbuj ponownie jeszcze raz",
    "Turkish": "evet hayır tamam lütfen teşekkürler devam et tekrar dene yap bunu",
    "Indonesian": "ya iya tidak oke lanjut lanjutkan coba lagi tolong silakan terima kasih",
    "Vietnamese": "vâng có không được tiếp tục đi thử lại làm cảm ơn hãy",
    "Russian": """
        да нет не ок хорошо отлично спасибо пожалуйста давай продолжай продолжи продолжить дальше делай
        сделай это так попробуй ещё еще раз снова всё все равно работает исправь""",
    "Ukrainian": "ні добре дякую будь ласка продовжуй далі зроби це спробуй ще знову",
    "Arabic": "نعم لا حسنا شكرا تابع استمر أكمل حاول مرة أخرى من فضلك افعل ذلك",
    "Hindi": "हाँ हां नहीं ठीक है धन्यवाद कृपया जारी रखें रखो फिर से कोशिश करो करें आगे बढ़ो",
    "Korean": """
        아니 아니요 좋아 좋아요 감사합니다 고마워 계속
        계속해 계속해줘 계속하세요 진행 진행해 진행해줘 진행해주세요
        다시 시도 시도해 시도해줘 시도해봐 해줘 해봐 해주세요 주세요 그렇게""",
}
FILLER = frozenset(word for words in _BY_LANGUAGE.values() for word in words.split())
# A request of nothing but these and filler, such as "commit and push", is as short as a command for it.
_SHIPPING = """
    commit commits committed push pushed force stage pr prs mr pull request draft open create raise launch
    branch new separate follow ready git"""
SHIPPING = frozenset(_SHIPPING.split())

_UNSPACED = """
    好 的 是 对 對 嗯 行 可以 请 請 继续 繼續 吧 了 啊
    呢 吗 谢谢 謝謝 再 试 試 重新 重试 一次 一下 下一步 执行 執行 开始
    没问题 就 这样 這樣 做 你 我 还是 不 修复 确认 同意 按照 按 说
    はい いいえ お願い おねがい します しました して ください
    下さい 続けて 続き 続行 進めて もう一度 もう一回 再度
    やって 試して みて それ これ そのまま ありがとう ございます 大丈夫 了解 です よろしく で を ね よ
    ใช่ ไม่ ครับ ค่ะ ตกลง ทำ ต่อ เลย ลอง อีกครั้ง ใหม่ ขอบคุณ"""
UNSPACED_FILLER = lazy("|".join(sorted(_UNSPACED.split(), key=len, reverse=True)))
